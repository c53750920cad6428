//! Arguments, and `apply` of a flow.

use super::body::{Held, Site};
use super::inputs::Given;
use crate::check::expr::Val;
use crate::check::types::{Member, Members, Slot};
use crate::check::{Checker, listed, one_of};
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::{Apply, FlowId, Op, PersonaId};
use crate::syntax::ast::{self, Arg, Name};

#[derive(Clone, Copy)]
pub(super) struct Argument<'e> {
    pub name: Option<&'e Name>,
    pub value: &'e ast::Expr,
}

impl<'e> From<&'e Arg> for Argument<'e> {
    fn from(arg: &'e Arg) -> Self {
        Self { name: arg.name.as_ref(), value: &arg.value }
    }
}

impl<'e> From<&'e ast::Expr> for Argument<'e> {
    fn from(value: &'e ast::Expr) -> Self {
        Self { name: None, value }
    }
}

impl Checker<'_> {
    /// For each parameter, the argument that is written for it, by name or by place.
    pub(super) fn assign<'e>(
        &mut self,
        callee: &Name,
        params: &Members,
        args: &[Argument<'e>],
    ) -> Option<Vec<Option<&'e ast::Expr>>> {
        self.spend(params.list.len(), callee.span).filter(|()| !params.broken)?;
        let mut assigned: Vec<Option<&ast::Expr>> = vec![None; params.list.len()];
        for (place, &Argument { name, value }) in args.iter().enumerate() {
            let index = match name {
                Some(name) => params.position(&name.text).or_else(|| {
                    let message = format!("`{callee}` has no parameter `{name}`");
                    let error = Diagnostic::new(Code::Arguments, name.span, message);
                    self.refuse(one_of(error, &name.text, params.names()))
                })?,
                None if place < assigned.len() => place,
                None => {
                    let (takes, given) = (assigned.len(), args.len());
                    let plural = if takes == 1 { "" } else { "s" };
                    let message = format!("`{callee}` takes {takes} argument{plural}, not {given}");
                    return self.fail(Code::Arguments, value.span, message);
                }
            };
            if let Some(first) = assigned[index].replace(value) {
                self.report_repeat(&params.list[index].name, first.span, value.span);
                return None;
            }
        }
        Some(assigned)
    }

    /// Holds a value to its parameter's type. An intent's parameter may have none.
    pub(super) fn pass(&mut self, callee: &Name, param: &Member, value: Val) -> Option<Val> {
        let Some(ty) = param.ty else { return Some(value) };
        let role = format!("the parameter `{}` of", param.name);
        self.fit(value, Slot { ty, role: &role, name: &callee.text })
    }

    /// Gives null to the optional parameters that have no argument.
    pub(super) fn complete(
        &mut self,
        callee: &Name,
        params: &Members,
        given: Vec<Option<Val>>,
    ) -> Option<Vec<Val>> {
        self.fill_absent(params, given, callee.span, |missing| {
            let message = format!("`{callee}` needs an argument for {}", listed(missing, "and"));
            Diagnostic::new(Code::Arguments, callee.span, message)
        })
    }

    /// One value for each parameter.
    pub(super) fn arguments(
        &mut self,
        callee: &Name,
        params: &Members,
        args: &[Argument],
    ) -> Option<Vec<Val>> {
        let assigned = self.assign(callee, params, args)?;
        let given = self.each(params.list.iter().zip(assigned), |c, (param, arg)| {
            let Some(arg) = arg else { return Some(None) };
            let value = c.expr(arg, param.ty)?;
            c.pass(callee, param, value).map(Some)
        })?;
        self.complete(callee, params, given)
    }

    /// The arguments of an `apply`. With none written, a parameter takes the value of its name, or
    /// else the previous result, or else the first of the flow's parameters that fits it.
    pub(super) fn applied_arguments(
        &mut self,
        callee: &Name,
        params: &Members,
        given: &Given,
    ) -> Option<Vec<Val>> {
        if let Some(args) = given {
            return self.arguments(callee, params, args);
        }
        let previous = self.body.trails.previous.current().last().copied();
        let previous = previous.map(|passed| self.if_made(passed));
        let mut free: Vec<Held> =
            previous.into_iter().chain(self.body.params.clone()).collect::<Option<_>>()?;
        self.spend((1 + params.list.len()) * (1 + free.len()), callee.span)?;
        let named: Vec<_> = params.names().map(|name| self.body.scope.lookup(name)).collect();
        for local in named.iter().flatten() {
            let taken = self.body.scope[*local].held?.slot;
            free.retain(|held| held.slot != taken);
        }
        let given = self.each(params.list.iter().zip(named), |c, (param, local)| {
            let fitting =
                || free.iter().find(|held| param.ty.is_none_or(|ty| c.fits(held.ty, ty))).copied();
            let Some(held) = local.and_then(|local| c.body.scope[local].held).or_else(fitting)
            else {
                return Some(None);
            };
            free.retain(|other| other.slot != held.slot);
            let value = c.read_held(held, callee.span);
            c.pass(callee, param, value).map(Some)
        })?;
        self.complete(callee, params, given)
    }

    pub(super) fn apply_flow(
        &mut self,
        site: Site,
        (name, flow): (&Name, FlowId),
        given: &Given,
        persona: Option<PersonaId>,
    ) -> Option<Held> {
        let params = self.flows[flow].params.clone();
        let args = self.applied_arguments(name, &params, given)?;
        let instance = self.instance(flow, name, &args)?;
        self.body.called = self.body.called.saturating_add(instance.size);
        let mut binding = self.called_binding(flow)?;
        binding.persona = persona.or(binding.persona);
        let args = args.iter().map(|arg| arg.expr).collect();
        let op = Op::Apply(Apply { flow, graph: instance.graph, args, binding });
        let result = instance.result;
        Some(self.add_node(site, op, result.ty, result.taint, instance.access))
    }
}
