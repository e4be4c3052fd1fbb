//! Typed positions in tables, so that one table's cannot be used in another.

/// Declares a handle, which indexes a [`TiVec`](crate::TiVec).
#[macro_export]
macro_rules! handle {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident;) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility struct $name(u32);

        impl $name {
            /// The bare number, for what is printed or stored.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl From<usize> for $name {
            fn from(index: usize) -> Self {
                Self(index as u32)
            }
        }

        impl From<$name> for usize {
            fn from(handle: $name) -> usize {
                handle.index()
            }
        }
    };
}
