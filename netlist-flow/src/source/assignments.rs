//! Variables that one clocked process writes with both `=` and `<=`.

use itertools::Itertools;
use rtlmon_frontend::Syntax;
use rtlmon_frontend::ast::{Expr, ExprKind, Extent, ItemKind, Statement, StatementKind};

use super::patch::Patch;
use super::walk::may_follow;

/// Where a clocked process writes a variable with both `=` and `<=`, which `read_slang` refuses,
/// has it use only one of them, if that means the same.
pub(super) fn unify_assignments(patch: &mut Patch) {
    let syntax = patch.syntax;
    for item in syntax.all_items() {
        let ItemKind::Process(_, process) = &item.kind else {
            continue;
        };
        let StatementKind::OnEvents(events, body) = &process.kind else {
            continue;
        };
        if events.iter().all(|event| event.edge.is_none()) {
            continue;
        }

        let stores = body
            .descendants()
            .into_iter()
            .filter_map(Store::of)
            .collect_vec();

        let named = stores.iter().flat_map(|store| {
            store
                .target
                .root_names()
                .into_iter()
                .map(move |name| (name, store))
        });
        for (name, stores) in named.into_group_map() {
            unify(patch, body, name, &stores);
        }
    }
}

/// A statement that is an assignment.
struct Store<'s> {
    at: Extent,
    target: &'s Expr,
    is_blocking: bool,
    /// Whether it can be written with either operator.
    is_plain: bool,
}

impl<'s> Store<'s> {
    fn of(statement: &'s Statement) -> Option<Self> {
        let StatementKind::Expr(expr) = &statement.kind else {
            return None;
        };
        let ExprKind::Assign {
            target,
            operator,
            value,
            is_blocking,
        } = &expr.kind
        else {
            return None;
        };

        let is_plain = operator.is_none() && value.is_some() && target.root_names().len() == 1;
        Some(Self {
            at: statement.at,
            target,
            is_blocking: *is_blocking,
            is_plain,
        })
    }
}

fn unify(patch: &mut Patch, body: &Statement, name: &str, stores: &[&Store]) {
    let (blocking, scheduled): (Vec<&Store>, Vec<&Store>) =
        stores.iter().partition(|store| store.is_blocking);
    if blocking.is_empty() || scheduled.is_empty() {
        return;
    }

    // A `<=` wins over a later `=`, which neither operator alone can say.
    if scheduled
        .iter()
        .cartesian_product(&blocking)
        .any(|(first, then)| may_follow(body, first.at, then.at))
    {
        return;
    }

    let uses = uses(patch.syntax, body, name, stores);
    let is_unseen = |store: &&Store| {
        store.is_plain && !uses.iter().any(|&used| may_follow(body, store.at, used))
    };
    let choice = [(&blocking, "<="), (&scheduled, "=")]
        .into_iter()
        .find(|(changed, _)| changed.iter().all(is_unseen));
    if let Some((changed, operator)) = choice {
        changed
            .iter()
            .for_each(|store| patch.replace(Extent::token(store.target.at.end), operator));
    }
}

/// The tokens that may get at a variable, other than as the target of a plain assignment.
fn uses(syntax: &Syntax, body: &Statement, name: &str, stores: &[&Store]) -> Vec<Extent> {
    let mut names = vec![name];
    let mut next = 0;
    while let Some(&wanted) = names.get(next) {
        for item in syntax.all_items() {
            let ItemKind::Function(function) = &item.kind else {
                continue;
            };

            let is_formal = function
                .formals
                .iter()
                .flat_map(|formal| &formal.names)
                .any(|formal| formal.name == wanted);
            let mentions = !is_formal
                && syntax
                    .tokens_at(item.at)
                    .iter()
                    .any(|token| token.text == wanted);
            if mentions && !names.contains(&&*function.name) {
                names.push(&function.name);
            }
        }

        next += 1;
    }

    let is_target = |at: u32| {
        stores
            .iter()
            .any(|store| store.is_plain && store.target.at.start == at)
    };
    let tokens = (body.at.start..).zip(syntax.tokens_at(body.at));
    tokens
        .filter(|(at, token)| names.contains(&&*token.text) && !is_target(*at))
        .map(|(at, _)| Extent::token(at))
        .collect()
}
