//! Lets other crates treat some of the syntax enums as their spelling.
//!
//! The front end itself matches on the variants.

use std::ops::Deref;

use super::{
    AssertionKeyword, BinaryOp, EdgeKeyword, ProcessKeyword, SelectOp, Spelled, TemplateKeyword,
    UnaryOp, UnitKeyword,
};

macro_rules! as_text {
    ($($name:ident),*) => {$(
        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                self.spelling()
            }
        }

        impl PartialEq<str> for $name {
            fn eq(&self, text: &str) -> bool {
                self.spelling() == text
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, text: &&str) -> bool {
                self.spelling() == *text
            }
        }
    )*};
}

as_text!(
    AssertionKeyword,
    BinaryOp,
    EdgeKeyword,
    ProcessKeyword,
    SelectOp,
    TemplateKeyword,
    UnaryOp,
    UnitKeyword
);
