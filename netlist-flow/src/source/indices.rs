//! Indices that are signed, or out of range.

use itertools::Itertools;
use rtlmon_frontend::Syntax;
use rtlmon_frontend::ast::{Declaration, Declares, Expr, ExprKind, Extent, Item, ItemKind, StatementKind, TypeKind};
use rtlmon_frontend::lexer::Kind;
use rustc_hash::FxHashSet;

use super::patch::Patch;
use super::{declaration, statements};

/// Makes each index of what may be a memory 64 bits wide. `read_slang` would extend a negative one with zeros.
pub(super) fn keep_signs(patch: &mut Patch) {
    let syntax = patch.syntax;
    let declarations = all_declarations(syntax);
    let arrays = unpacked_arrays(syntax, &declarations);
    let declared: FxHashSet<u32> =
        declarations.iter().flat_map(|declaration| &declaration.names).map(|name| name.at.start).collect();

    let mut in_foreach_until = 0;
    for (position, token) in (0..).zip(&syntax.tokens) {
        if token.is("foreach") {
            in_foreach_until = bracketed(syntax, position + 1).end;
        }
        let is_array = token.kind == Kind::Name && arrays.contains(&*token.text) && !declared.contains(&position);
        if !is_array || position < in_foreach_until || !syntax.tokens[position as usize + 1].is("[") {
            continue;
        }

        let index = bracketed(syntax, position + 1);
        if may_be_negative(syntax, index) {
            // The inner cast keeps the index's own width, at which it may wrap round.
            patch.wrap(index, &format!("64'(type({})'(", patch.original(index)), "))");
        }
    }
}

fn all_declarations(syntax: &Syntax) -> Vec<&Declaration> {
    let mut found = Vec::new();
    let mut items: Vec<&Item> = syntax.all_items().collect();
    for item in syntax.all_items() {
        if let ItemKind::Function(function) = &item.kind {
            found.extend(&function.formals);
            items.extend(&function.items);
        }
    }
    for statement in statements(syntax) {
        if let StatementKind::Block { items: own, .. } = &statement.kind {
            items.extend(own);
        }
    }
    found.extend(items.into_iter().filter_map(declaration));
    found
}

/// The names of the variables that may be unpacked arrays, in any scope.
fn unpacked_arrays<'s>(syntax: &'s Syntax, declarations: &[&'s Declaration]) -> FxHashSet<&'s str> {
    let mut types = FxHashSet::default();
    let mut variables = FxHashSet::default();
    // A type is declared before its uses, and a type parameter may be anything.
    for declaration in declarations {
        let inherits = match &declaration.data_type.kind {
            TypeKind::Named(name) => types.contains(&*syntax.tokens[name.at.end as usize - 1].text),
            kind => matches!(kind, TypeKind::Of(_)),
        };
        for name in &declaration.names {
            let is_array = inherits || !name.dimensions.is_empty();
            match declaration.declares {
                Declares::Parameter { is_type: true, .. } => types.insert(&*name.name),
                Declares::Typedef if is_array => types.insert(&*name.name),
                Declares::Variable if is_array => variables.insert(&*name.name),
                _ => false,
            };
        }
    }
    variables
}

/// The tokens between a bracket and its partner.
fn bracketed(syntax: &Syntax, open: u32) -> Extent {
    let mut depth = 0;
    let closes = syntax.tokens[open as usize..].iter().position(|token| {
        depth += nesting(&token.text);
        depth <= 0
    });
    Extent { start: open + 1, end: open + closes.unwrap_or(0).max(1) as u32 }
}

fn nesting(text: &str) -> i32 {
    match text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// False for a plain number, for a range, and for what only a declaration has between brackets.
fn may_be_negative(syntax: &Syntax, index: Extent) -> bool {
    let tokens = syntax.tokens_at(index);
    if tokens.is_empty() || matches!(tokens, [only] if only.kind != Kind::Name) {
        return false;
    }

    let mut depth = 0;
    let outermost = tokens.iter().filter(|token| {
        depth += nesting(&token.text);
        depth == 0
    });
    let counts = outermost.map(|token| &*token.text).counts();
    counts.get(":") == counts.get("?")
}

/// Has each assignment do nothing if an index of its target is out of range, as the standard says.
pub(super) fn guard_writes(patch: &mut Patch) {
    for statement in statements(patch.syntax) {
        let StatementKind::Expr(Expr { kind: ExprKind::Assign { target, .. }, .. }) = &statement.kind else { continue };
        let tokens = patch.syntax.tokens_at(statement.at);
        let changes_index = patch.syntax.tokens_at(target.at).iter().any(|token| token.is("++") || token.is("--"));
        // What begins a `for` loop is a statement here too, but cannot stand in a block.
        if changes_index || !tokens.last().is_some_and(|token| token.is(";")) {
            continue;
        }

        let mut guards = Guards::default();
        guards.add(patch, target, false);
        if !guards.elements.is_empty() {
            patch.wrap(statement.at, &format!("begin if ({})", guards.elements.join(" && ")), "end");
        }
        if !guards.parts.is_empty() {
            patch.wrap(statement.at, &format!("begin if (!({})) $finish;", guards.parts.join(" && ")), "end");
        }
    }
}

/// The conditions under which a target is in range.
#[derive(Default)]
struct Guards {
    /// Where one of these is false, nothing is written.
    elements: Vec<String>,
    /// Where one of these is false, only some bits are. That cannot be said to Verilator, so its run ends.
    parts: Vec<String>,
}

impl Guards {
    fn add(&mut self, patch: &Patch, target: &Expr, is_part: bool) {
        match &target.kind {
            ExprKind::Concat(parts) => parts.iter().for_each(|part| self.add(patch, part, true)),
            ExprKind::Member(base, _) => self.add(patch, base, is_part),
            ExprKind::Index(base, index) => {
                self.add(patch, base, is_part);
                if !is_fixed(index) {
                    let guard = within(patch, base, &value_of(patch, index));
                    if is_part { self.parts.push(guard) } else { self.elements.push(guard) }
                }
            }
            ExprKind::PartSelect(base, operator, start, width) => {
                self.add(patch, base, is_part);
                if operator != ":" && !is_fixed(start) {
                    let first = value_of(patch, start);
                    let last = format!("({first} {} (longint'({}) - 1))", &operator[..1], patch.original(width.at));
                    self.parts.extend([within(patch, base, &first), within(patch, base, &last)]);
                }
            }
            _ => {}
        }
    }
}

fn is_fixed(index: &Expr) -> bool {
    matches!(index.kind, ExprKind::Number { .. })
}

/// The index at its own width and signedness, as a `longint`.
fn value_of(patch: &Patch, index: &Expr) -> String {
    let index = patch.original(index.at);
    format!("((1'b1 ? -1 : ({index})) < 0 ? longint'($signed({index})) : longint'({{1'b0, $unsigned({index})}}))")
}

fn within(patch: &Patch, array: &Expr, value: &str) -> String {
    let array = patch.original(array.at);
    format!("{value} >= longint'($low({array})) && {value} <= longint'($high({array}))")
}
