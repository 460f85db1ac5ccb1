//! A memory that could not be restored exactly is refused when it is saved.

use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use simobject::prelude::*;

use crate::support::*;

struct Keeper<T>(std::marker::PhantomData<T>);

impl<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static> SimObject for Keeper<T> {
    type Params = T;

    fn construct(value: T, creator: &mut Creator) -> Result<Self> {
        creator.memory("Kept", value)?;
        Ok(Self(std::marker::PhantomData))
    }
}

fn save_and_restore<T: Clone + Serialize + DeserializeOwned + Send + Sync + 'static>(
    value: T,
) -> Result<()> {
    let mut model = Model::new();
    model.add::<Keeper<T>>("keeper", value)?;
    let mut engine = Engine::builder(model).build()?;
    let bytes = engine.checkpoint()?.to_bytes()?;
    engine.restore(&Checkpoint::from_bytes(&bytes).unwrap()).unwrap();
    Ok(())
}

#[derive(Clone, Serialize, Deserialize)]
struct Link {
    next: Option<Box<Link>>,
}

fn chain(length: usize) -> Link {
    (1..length).fold(Link { next: None }, |next, _| Link { next: Some(Box::new(next)) })
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Size {
    Small(u8),
    Large(u64),
}

#[derive(Clone, Serialize, Deserialize)]
struct Forgetful {
    #[serde(skip_serializing)]
    _count: u32,
}

#[test]
fn what_would_come_back_changed_or_not_at_all_is_refused() {
    for (result, cause) in [
        (save_and_restore(Some(None::<f64>)), "read back as another"),
        (save_and_restore(vec![None, Some(())]), "read back as another"),
        (save_and_restore(HashMap::from([(1, (2.0, Some(None::<u8>)))])), "read back as another"),
        (save_and_restore(Size::Large(1)), "read back as another"),
        (save_and_restore(chain(300)), "256 levels"),
        (save_and_restore(Forgetful { _count: 1 }), "could not be read back"),
    ] {
        assert_error(result, ErrorKind::InvalidValue, &["keeper.Kept", cause]);
    }
}

#[test]
fn what_comes_back_exactly_is_saved() {
    let results = [
        save_and_restore([None, Some(Some(1.5))]),
        save_and_restore((f64::NAN, -0.0, f64::INFINITY, f32::NAN, u128::MAX, 'é')),
        save_and_restore((0..100).collect::<HashSet<u32>>()),
        save_and_restore((0..100).map(|key| (key, key * 2)).collect::<HashMap<u32, u32>>()),
        save_and_restore([Size::Small(1), Size::Large(300)]),
        save_and_restore(chain(250)),
    ];
    assert_eq!(
        results.map(|result| result.err().map(|error| error.to_string())),
        [const { None }; 6]
    );
}
