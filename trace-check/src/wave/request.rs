//! What a reader is asked for.

use rtlmon_frontend::Type;
use rtlmon_support::Result;

use super::block::Block;
use crate::vector::Instructions;

/// A variable to read, and the type to read it as. Its position among the wanted is its slot.
#[derive(Debug, Clone)]
pub struct Wanted {
    pub code: u32,
    pub ty: Type,
}

/// Takes each block in turn. Reading stops if the answer is `false`.
pub type Sink<'s> = &'s mut (dyn FnMut(&Block) -> Result<bool> + Send);

/// What reading may use. It never changes a result.
#[derive(Debug, Clone, Copy, Default)]
pub struct Resources {
    pub threads: usize,
    pub instructions: Instructions,
}
