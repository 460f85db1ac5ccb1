//! A batch in which the host has replaced some members.

use std::any::Any;
use std::sync::Arc;

use super::store::{AnyObject, Call, JacobianCall, PointMasses, Store};
use super::{GuardSettings, Line};

/// Objects cannot be cloned, and forks and snapshots share a batch. So a replacement is laid over
/// the batch as it was built, and calls are split around it.
#[derive(Clone)]
struct Patched {
    built: Arc<dyn Store>,
    /// For each member, a store of its replacement alone.
    replacements: Vec<Option<Arc<dyn Store>>>,
}

/// Puts `replacement` in the place of one of `count` members. Whoever shares `store` keeps the old.
pub(crate) fn replace_member(
    store: &mut Arc<dyn Store>,
    (member, count): (usize, usize),
    replacement: Arc<dyn Store>,
) {
    let own = Arc::get_mut(store).and_then(|own| (own as &mut dyn Any).downcast_mut::<Patched>());
    if let Some(patched) = own {
        patched.replacements[member] = Some(replacement);
        return;
    }
    let mut patched = match (&**store as &dyn Any).downcast_ref::<Patched>() {
        Some(shared) => shared.clone(),
        None => Patched { built: store.clone(), replacements: vec![None; count] },
    };
    patched.replacements[member] = Some(replacement);
    *store = Arc::new(patched);
}

impl Patched {
    fn store_of(&self, member: usize) -> &dyn Store {
        &**self.replacements[member].as_ref().unwrap_or(&self.built)
    }

    /// Runs `hook` on each stretch of the call's rows that one store holds.
    fn split(&self, call: Call, mut hook: impl FnMut(&dyn Store, Call)) {
        let Call { time, values, mut rows, row_len, mut out, out_len, spill, frame, stores } = call;
        while let Some(&member) = rows.first() {
            let is_built = |row: &&[u32]| self.replacements[row[0] as usize].is_none();
            let count = rows.chunks_exact(row_len).take_while(is_built).count().max(1);
            let rows = rows.split_off(..count * row_len).unwrap_or_default();
            let out = out.split_off_mut(..count * out_len).unwrap_or_default();
            let part = Call { time, values, rows, row_len, out, out_len, spill, frame, stores };
            hook(self.store_of(member as usize), part);
        }
    }
}

impl Store for Patched {
    fn object(&self, member: usize) -> &dyn AnyObject {
        self.store_of(member).object(member)
    }

    fn object_mut(&mut self, member: usize) -> Option<&mut dyn AnyObject> {
        Arc::get_mut(self.replacements[member].as_mut()?)?.object_mut(member)
    }

    fn outputs(&self, group: usize, call: Call) {
        self.split(call, |store, call| store.outputs(group, call));
    }

    fn ode(&self, call: Call) {
        self.split(call, |store, call| store.ode(call));
    }

    fn ode_of_point_masses(&self, call: Call, masses: PointMasses) -> bool {
        let mut are_finite = true;
        self.split(call, |store, call| are_finite &= store.ode_of_point_masses(call, masses));
        are_finite
    }

    fn jacobian(
        &self,
        call: Call,
        JacobianCall { blocks, mut is_given, idle_groups }: JacobianCall,
    ) {
        self.split(call, |store, call| {
            let flags = call.rows.len() / call.row_len * blocks.blocks.len();
            let is_given = is_given.split_off_mut(..flags).unwrap_or_default();
            store.jacobian(call, JacobianCall { blocks, is_given, idle_groups });
        });
    }

    fn curvature(&self, group: usize, call: Call, line: Line) {
        self.split(call, |store, call| store.curvature(group, call, line));
    }

    fn guards(&self, call: Call, settings: GuardSettings) {
        self.split(call, |store, call| store.guards(call, settings));
    }

    fn diffusion(&self, call: Call) {
        self.split(call, |store, call| store.diffusion(call));
    }
}
