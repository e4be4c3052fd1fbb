//! Indices that are signed, or out of range.

use itertools::Itertools;
use rtlmon_frontend::Syntax;
use rtlmon_frontend::ast::{
    Declaration, Declarator, Declares, Dimension, Expr, ExprKind, Extent, Item, ItemKind, SelectOp,
    StatementKind, TypeKind,
};
use rtlmon_frontend::lexer::{Kind, Token};
use rustc_hash::FxHashSet;

use super::patch::Patch;
use super::walk::{declaration, number, statements};

/// Makes each index of what may be a memory 64 bits wide. `read_slang` would extend a negative one
/// with zeros.
pub(super) fn keep_signs(patch: &mut Patch) {
    let syntax = patch.syntax;
    for open in selects(syntax, |_, name| !name.dimensions.is_empty()) {
        let index = bracketed(syntax, open);
        if base_of(syntax, index) == Some(index) {
            // The inner cast keeps the index's own width, at which it may wrap round.
            patch.wrap(
                index,
                &format!("64'(type({})'(", patch.original(index)),
                "))",
            );
        }
    }
}

/// Writes `words[at]++` with `+=`, since `read_slang` takes the first only where the index is
/// constant.
pub(super) fn spell_out_increments(patch: &mut Patch) {
    let syntax = patch.syntax;
    for statement in statements(syntax) {
        let StatementKind::Expr(Expr {
            kind:
                ExprKind::Assign {
                    target,
                    value: None,
                    ..
                },
            ..
        }) = &statement.kind
        else {
            continue;
        };

        let mut tokens = (statement.at.start..).zip(syntax.tokens_at(statement.at));
        let is_operator = |(at, token): &(u32, &Token)| {
            !target.at.contains(Extent::token(*at)) && (token.is("++") || token.is("--"))
        };
        if let Some((at, operator)) = tokens.find(is_operator) {
            patch.replace(Extent::token(at), "");
            patch.wrap(target.at, "", &format!("{}= 1", &operator.text[..1]));
        }
    }
}

/// Makes an `int` of each index into a range that does not end at 0. Verilator would subtract the
/// bound at the width of the range, and so lose a narrower index's sign, and keep its carry.
pub(super) fn widen(patch: &mut Patch) {
    let syntax = patch.syntax;
    let is_zero = |bound: &Expr| number(bound) == Some(0);
    let is_offset =
        |range: &Dimension| matches!(range, Dimension::Range(a, b) if !is_zero(a) && !is_zero(b));
    let has_offset = |declared: &Declaration, name: &Declarator| {
        declared
            .data_type
            .dimensions
            .iter()
            .chain(&name.dimensions)
            .any(is_offset)
    };

    for first in selects(syntax, has_offset) {
        let next = |index: &Extent| {
            syntax.tokens[index.end as usize + 1]
                .is("[")
                .then(|| bracketed(syntax, index.end + 1))
        };
        let indices = std::iter::successors(Some(bracketed(syntax, first)), next);
        for index in indices
            .filter_map(|index| base_of(syntax, index))
            .filter(|&index| !has_effect(syntax, index))
        {
            let text = patch.original(index);
            let opening = format!(
                "({} ? int'($signed({text})) : int'({{1'b0, $unsigned(",
                is_signed(&text)
            );
            patch.wrap(index, &opening, ")}))");
        }
    }
}

/// The opening bracket of each select from a variable whose declaration, or that of its type, may
/// be a `wanted` one.
fn selects(syntax: &Syntax, wanted: impl Fn(&Declaration, &Declarator) -> bool) -> Vec<u32> {
    let declarations = all_declarations(syntax);
    let arrays = variables(syntax, &declarations, wanted);
    let declared: FxHashSet<u32> = declarations
        .iter()
        .flat_map(|declaration| &declaration.names)
        .map(|name| name.at.start)
        .collect();

    let mut found = Vec::new();
    let mut in_foreach_until = 0;
    for (position, (token, next)) in (0..).zip(syntax.tokens.iter().tuple_windows()) {
        if token.is("foreach") {
            in_foreach_until = bracketed(syntax, position + 1).end;
        }
        let is_array = token.kind == Kind::Name
            && arrays.contains(&*token.text)
            && !declared.contains(&position);
        if is_array && next.is("[") && position >= in_foreach_until {
            found.push(position + 1);
        }
    }

    found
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

/// Scopes are not told apart, so this may give too many.
fn variables<'s>(
    syntax: &'s Syntax,
    declarations: &[&'s Declaration],
    wanted: impl Fn(&Declaration, &Declarator) -> bool,
) -> FxHashSet<&'s str> {
    let mut types = FxHashSet::default();
    let mut variables = FxHashSet::default();
    // A type is declared before its uses, and a type parameter may be anything.
    for declaration in declarations {
        let inherits = match &declaration.data_type.kind {
            TypeKind::Named(name) => types.contains(&*syntax.tokens[name.at.end as usize - 1].text),
            kind => matches!(kind, TypeKind::Of(_)),
        };
        for name in &declaration.names {
            let is_array = inherits || wanted(declaration, name);
            match declaration.declares {
                Declares::Parameter { is_type: true, .. } => types.insert(&*name.name),
                Declares::Typedef if is_array => types.insert(&*name.name),
                Declares::Variable | Declares::Net if is_array => variables.insert(&*name.name),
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
    Extent {
        start: open + 1,
        end: open + closes.unwrap_or(0).max(1) as u32,
    }
}

fn nesting(text: &str) -> i32 {
    match text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The index between some brackets, or the start of an indexed part select. Nothing for a plain
/// number, a fixed range, and what only a declaration has there.
fn base_of(syntax: &Syntax, inside: Extent) -> Option<Extent> {
    let mut depth = 0;
    let mut questions = 0;
    let mut base = inside;
    for (position, token) in (inside.start..).zip(syntax.tokens_at(inside)) {
        depth += nesting(&token.text);
        match &*token.text {
            "?" if depth == 0 => questions += 1,
            ":" if depth == 0 && questions > 0 => questions -= 1,
            ":" if depth == 0 => return None,
            "+:" | "-:" if depth == 0 => base.end = position,
            _ => {}
        }
    }

    match syntax.tokens_at(base) {
        [] => None,
        [only] if only.kind != Kind::Name => None,
        _ => Some(base),
    }
}

fn has_effect(syntax: &Syntax, at: Extent) -> bool {
    syntax
        .tokens_at(at)
        .iter()
        .any(|token| token.is("++") || token.is("--"))
}

/// A constant expression, since only a signed operand lets the -1 beside it stay negative.
fn is_signed(expr: &str) -> String {
    format!("(1'b1 ? -1 : ({expr})) < 0")
}

/// Has each assignment do nothing if an index of its target is out of range, as the standard says.
pub(super) fn guard_writes(patch: &mut Patch) {
    for statement in statements(patch.syntax) {
        let StatementKind::Expr(Expr {
            kind: ExprKind::Assign { target, .. },
            ..
        }) = &statement.kind
        else {
            continue;
        };
        let tokens = patch.syntax.tokens_at(statement.at);
        let changes_index = has_effect(patch.syntax, target.at);
        // What begins a `for` loop is a statement here too, but cannot stand in a block.
        if changes_index || !tokens.last().is_some_and(|token| token.is(";")) {
            continue;
        }

        let mut guards = Guards::default();
        guards.add(patch, target, false);
        if !guards.elements.is_empty() {
            patch.wrap(
                statement.at,
                &format!("begin if ({})", guards.elements.join(" && ")),
                "end",
            );
        }

        if !guards.parts.is_empty() {
            patch.wrap(
                statement.at,
                &format!("begin if (!({})) $finish;", guards.parts.join(" && ")),
                "end",
            );
        }
    }
}

/// The conditions under which a target is in range.
#[derive(Default)]
struct Guards {
    /// Where one of these is false, nothing is written.
    elements: Vec<String>,
    /// Where one of these is false, only some bits are. That cannot be said to Verilator, so its
    /// run ends.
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
                    if is_part {
                        self.parts.push(guard)
                    } else {
                        self.elements.push(guard)
                    }
                }
            }
            ExprKind::PartSelect(base, operator, start, width) => {
                self.add(patch, base, is_part);
                if *operator != SelectOp::Range && !is_fixed(start) {
                    let sign = if *operator == SelectOp::Up { '+' } else { '-' };
                    let first = value_of(patch, start);
                    let last = format!(
                        "({first} {sign} (longint'({}) - 1))",
                        patch.original(width.at)
                    );
                    self.parts
                        .extend([within(patch, base, &first), within(patch, base, &last)]);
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
    format!(
        "({} ? longint'($signed({index})) : longint'({{1'b0, $unsigned({index})}}))",
        is_signed(&index)
    )
}

fn within(patch: &Patch, array: &Expr, value: &str) -> String {
    let array = patch.original(array.at);
    format!("{value} >= longint'($low({array})) && {value} <= longint'($high({array}))")
}
