//! The types that states and ports can have.

use nalgebra::{Quaternion, SMatrix, UnitQuaternion, Vector3};

use crate::registry::{Declaration, Dimensions, Policy, UnitQuaternionPolicy};

mod sealed {
    pub trait Sealed {}
}

/// A type that a state or a port can have: `f64`, `[f64; N]`, nalgebra's fixed-size vectors and
/// matrices, `UnitQuaternion<f64>`, or `[f64]` for a width chosen at run time. It is sealed.
pub trait Value: sealed::Sealed + 'static {
    /// What hooks read and write: the value itself, or `&[f64]` for `[f64]`.
    type Ref<'a>;

    /// The type of its derivative: itself, or the body's angular velocity for a quaternion.
    type Rate: Value + ?Sized;

    /// What a handle must remember of the size: nothing, unless it is chosen at run time.
    #[doc(hidden)]
    type Width: Copy + std::fmt::Debug + Eq + Send + Sync;

    #[doc(hidden)]
    fn width(len: usize, rate_len: usize) -> Self::Width;

    /// The scalars in the value and in its derivative.
    #[doc(hidden)]
    fn lens(width: Self::Width) -> (usize, usize);

    #[doc(hidden)]
    fn load(scalars: &[f64]) -> Self::Ref<'_>;

    /// Loads from a wire, whose source may be any port of the same width.
    #[doc(hidden)]
    #[inline]
    fn load_wire(scalars: &[f64]) -> Self::Ref<'_> {
        Self::load(scalars)
    }

    /// What a read that is reported as a fault gives.
    #[doc(hidden)]
    fn missing(nans: &[f64], len: usize) -> Self::Ref<'_>;

    /// Stores the value, or gives its length if that is not the slice's.
    #[doc(hidden)]
    fn store(value: Self::Ref<'_>, scalars: &mut [f64]) -> Result<(), usize>;
}

/// A [`Value`] whose size is part of its type.
pub trait FixedValue: for<'a> Value<Ref<'a> = Self> + Copy {
    #[doc(hidden)]
    const LEN: usize;

    #[doc(hidden)]
    fn declaration() -> Declaration {
        Declaration::new(Dimensions::vector(Self::LEN))
    }
}

/// The part of `Value` that is the same for every fixed size.
macro_rules! fixed_size {
    () => {
        type Ref<'a> = Self;
        type Width = ();

        #[inline]
        fn width(_: usize, _: usize) {}

        #[inline]
        fn lens((): ()) -> (usize, usize) {
            (Self::LEN, <Self::Rate as FixedValue>::LEN)
        }
    };
}

impl sealed::Sealed for f64 {}

impl Value for f64 {
    type Rate = Self;
    fixed_size!();

    #[inline]
    fn load(scalars: &[f64]) -> Self {
        scalars[0]
    }

    #[inline]
    fn missing(_: &[f64], _: usize) -> Self {
        f64::NAN
    }

    #[inline]
    fn store(value: Self, scalars: &mut [f64]) -> Result<(), usize> {
        scalars[0] = value;
        Ok(())
    }
}

impl FixedValue for f64 {
    const LEN: usize = 1;
}

impl<const N: usize> sealed::Sealed for [f64; N] {}

impl<const N: usize> Value for [f64; N] {
    type Rate = Self;
    fixed_size!();

    #[inline]
    fn load(scalars: &[f64]) -> Self {
        let mut value = [0.0; N];
        value.copy_from_slice(scalars);
        value
    }

    #[inline]
    fn missing(_: &[f64], _: usize) -> Self {
        [f64::NAN; N]
    }

    #[inline]
    fn store(value: Self, scalars: &mut [f64]) -> Result<(), usize> {
        scalars.copy_from_slice(&value);
        Ok(())
    }
}

impl<const N: usize> FixedValue for [f64; N] {
    const LEN: usize = N;
}

impl<const R: usize, const C: usize> sealed::Sealed for SMatrix<f64, R, C> {}

impl<const R: usize, const C: usize> Value for SMatrix<f64, R, C> {
    type Rate = Self;
    fixed_size!();

    #[inline]
    fn load(scalars: &[f64]) -> Self {
        let mut columns = [[0.0; R]; C];
        columns.as_flattened_mut().copy_from_slice(scalars);
        Self::from_data(nalgebra::ArrayStorage(columns))
    }

    #[inline]
    fn missing(_: &[f64], _: usize) -> Self {
        Self::from_data(nalgebra::ArrayStorage([[f64::NAN; R]; C]))
    }

    #[inline]
    fn store(value: Self, scalars: &mut [f64]) -> Result<(), usize> {
        scalars.copy_from_slice(value.data.0.as_flattened());
        Ok(())
    }
}

impl<const R: usize, const C: usize> FixedValue for SMatrix<f64, R, C> {
    const LEN: usize = R * C;

    fn declaration() -> Declaration {
        Declaration::new(Dimensions::matrix(R, C))
    }
}

impl sealed::Sealed for UnitQuaternion<f64> {}

impl Value for UnitQuaternion<f64> {
    type Rate = Vector3<f64>;
    fixed_size!();

    #[inline]
    fn load(scalars: &[f64]) -> Self {
        Self::new_unchecked(Quaternion::new(scalars[0], scalars[1], scalars[2], scalars[3]))
    }

    #[inline]
    fn load_wire(scalars: &[f64]) -> Self {
        Self::new_normalize(Self::load(scalars).into_inner())
    }

    #[inline]
    fn missing(_: &[f64], _: usize) -> Self {
        Self::load(&[f64::NAN; 4])
    }

    #[inline]
    fn store(value: Self, scalars: &mut [f64]) -> Result<(), usize> {
        scalars.copy_from_slice(&[value.w, value.i, value.j, value.k]);
        Ok(())
    }
}

impl FixedValue for UnitQuaternion<f64> {
    const LEN: usize = 4;

    fn declaration() -> Declaration {
        Declaration::new(Dimensions::vector(4))
            .with_derivative(Dimensions::vector(3))
            .with_policy(Policy::new(UnitQuaternionPolicy))
    }
}

impl sealed::Sealed for [f64] {}

impl Value for [f64] {
    type Ref<'a> = &'a [f64];
    type Rate = Self;
    type Width = (u32, u32);

    #[inline]
    fn width(len: usize, rate_len: usize) -> (u32, u32) {
        (len as u32, rate_len as u32)
    }

    #[inline]
    fn lens(width: (u32, u32)) -> (usize, usize) {
        (width.0 as usize, width.1 as usize)
    }

    #[inline]
    fn load(scalars: &[f64]) -> &[f64] {
        scalars
    }

    #[inline]
    fn missing(nans: &[f64], len: usize) -> &[f64] {
        nans.get(..len).unwrap_or(nans)
    }

    #[inline]
    fn store(value: &[f64], scalars: &mut [f64]) -> Result<(), usize> {
        if value.len() != scalars.len() {
            return Err(value.len());
        }
        scalars.copy_from_slice(value);
        Ok(())
    }
}
