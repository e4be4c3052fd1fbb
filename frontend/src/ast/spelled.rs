//! Enums whose variants are each one token.

/// An operator or a keyword, of a closed set.
pub trait Spelled: Copy {
    fn from_spelling(text: &str) -> Option<Self>;

    fn spelling(self) -> &'static str;
}

/// Declares an enum with the spelling of each variant, which it also displays as.
macro_rules! spelled {
    (
        $(#[$attribute:meta])*
        pub enum $name:ident { $($(#[$note:meta])* $variant:ident = $text:literal,)* }
    ) => {
        $(#[$attribute])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$note])* $variant,)*
        }

        impl $crate::ast::Spelled for $name {
            fn from_spelling(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }

            fn spelling(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str($crate::ast::Spelled::spelling(*self))
            }
        }
    };
}

pub(super) use spelled;
