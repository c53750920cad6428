//! All of a model step that does not depend on its inputs: worked out once, and kept.

use std::sync::{Arc, OnceLock};

use arcstr::Substr;
use axon_core::ir::{
    AnchorId, Ask, Binding, ContextId, Criterion, Expr, ExprId, Flow, GraphId, Node, PersonaId,
    Program, Reasoning, Standard, Str, Strategy, Task, TextKind, TypeId, TypeKind,
};
use serde_json::{Value as Json, json};

use super::outline::outline;
use super::schema::{self, Form, ValueSchema, described, list, nullable, object, string};
use super::{strategy, system, task};
use crate::decode::Shape;
use crate::model::Schema;
use crate::program::Module;

/// Which of a step's calls a plan is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    /// The one call of an ordinary step.
    Answer,
    /// The one call of a weave whose result code makes from a tally.
    Tally,
    /// A tally that another call follows, so that no anchor needs to see it.
    TallyFirst,
    /// That other call.
    FromTally,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct PlanKey {
    pub graph: GraphId,
    pub node: usize,
    pub stage: Stage,
    pub needs_evidence: bool,
    pub persona: Option<PersonaId>,
    pub context: Option<ContextId>,
    pub anchors: Vec<AnchorId>,
}

pub(crate) struct Plan {
    pub stage: Stage,
    pub system: Substr,
    /// What follows the question: the kind of work, how to reason, and the form of the reply.
    pub instructions: Substr,
    /// The reply as the model is asked for it.
    pub schema: Arc<Schema>,
    /// The reply as it is read, where only `value` is a must: each check reports what it misses.
    pub shape: Shape,
    pub value: ValueSchema,
    bare_shape: OnceLock<Shape>,
    pub needs_evidence: bool,
    /// Each floor, with the anchor that sets it.
    pub floors: Vec<(f64, Option<AnchorId>)>,
    /// Whether the persona or the context wants quotes.
    pub cites_sources: bool,
    /// Whether they or an anchor do.
    pub needs_quotes: bool,
    /// Whether no answer that says anything can do without a quote.
    pub must_quote: bool,
    pub reasoning: Option<Reasoning>,
    /// The persona's `refuse_if`.
    pub refusals: Vec<Str>,
}

impl Plan {
    pub fn new(module: &Module, flow: &Flow, ask: &Ask, key: &PlanKey) -> Self {
        let program = &module.ir;
        let node = &program[key.graph].nodes[key.node];
        let persona = key.persona.map(|id| &program[id]);
        let is_final = key.stage != Stage::TallyFirst;
        let anchors = || key.anchors.iter().filter(|_| is_final).map(|id| (*id, &program[*id]));
        let requires =
            |word| anchors().any(|(_, anchor)| anchor.require.contains(&Criterion::Standard(word)));

        let own_floor = ask.confidence_floor.or(persona.and_then(|p| p.confidence_threshold));
        let floors: Vec<_> = (own_floor
            .filter(|_| is_final)
            .map(|floor| (floor, None))
            .into_iter())
        .chain(anchors().filter_map(|(id, anchor)| Some((anchor.confidence_floor?, Some(id)))))
        .collect();
        let cites_sources = is_final
            && (persona.is_some_and(|persona| persona.cite_sources)
                || key.context.is_some_and(|id| program[id].cite_sources));
        let needs_quotes = cites_sources
            || requires(Standard::SourceCitation)
            || requires(Standard::FactualGrounding);
        let reasoning = reasoning(ask, requires(Standard::StepByStep)).filter(|_| is_final);
        let refusals = persona.map(|persona| persona.refuse_if.to_vec()).unwrap_or_default();
        let value = value_schema(module, node, ask, key);

        let value_quotes = always_quotes(program, node.ty, ask, key);
        let mut fields = Vec::new();
        fields.extend(reasoning.as_ref().map(|how| ("reasoning", strategy::schema(how))));
        if needs_quotes && !value_quotes {
            let purpose = "Passages of the inputs that support the value.";
            fields.push(("quotes", described(list(schema::quote()), purpose)));
        }
        if matches!(ask.task, Task::Weave(_)) && key.stage == Stage::Answer {
            fields.push(("conflicts", list(string())));
        }
        fields.push(("value", nullable(value.json.clone())));
        if !floors.is_empty() || (is_final && gates_read_confidence(program, node)) {
            let number = json!({ "type": "number", "minimum": 0, "maximum": 1 });
            fields.push(("confidence", described(number, "How likely the value is to be right.")));
        }
        if !refusals.is_empty() {
            let reason = nullable(json!({ "type": "string", "enum": refusals }));
            let purpose = "The reason, if the task is one that you must decline.";
            fields.push(("declined", described(reason, purpose)));
        }
        let asked = value.rooted(object(fields));

        let mut paragraphs = vec![task::instruction(ask, key.stage)];
        paragraphs.extend(reasoning.as_ref().map(strategy::instruction));
        paragraphs.push(reply_instruction(&asked, needs_quotes || value.has_quotes));
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        let binding = Binding {
            persona: key.persona,
            context: key.context,
            anchors: key.anchors.clone().into(),
            ..Binding::default()
        };
        Self {
            stage: key.stage,
            system: system::system_message(program, flow, &binding).into(),
            instructions: paragraphs.join("\n\n").into(),
            shape: Shape::new(&lenient(asked.clone())),
            schema: Arc::new(Schema::new(asked)),
            value,
            bare_shape: OnceLock::new(),
            needs_evidence: key.needs_evidence,
            floors,
            cites_sources,
            needs_quotes,
            must_quote: needs_quotes || value_quotes,
            reasoning,
            refusals,
        }
    }

    /// The shape of a reply that is the value alone.
    pub fn bare_shape(&self) -> &Shape {
        self.bare_shape.get_or_init(|| Shape::new(&self.value.rooted(self.value.json.clone())))
    }
}

/// It names no word for declining, as a small model would give that word as its answer.
fn reply_instruction(asked: &Json, has_quotes: bool) -> String {
    let quotes = "Copy each quote from the inputs letter for letter. ";
    format!(
        "Reply with one JSON object of this form:\n{}\n{}If the inputs do not hold what is needed, \
         do not guess: set \"value\" to null.",
        outline(asked),
        if has_quotes { quotes } else { "" },
    )
}

fn lenient(mut asked: Json) -> Json {
    asked["required"] = match asked["properties"].get("reasoning") {
        Some(_) => json!(["reasoning", "value"]),
        None => json!(["value"]),
    };
    asked["properties"]["declined"] = json!({ "type": ["string", "boolean", "null"] });
    asked
}

/// The step's own `reason`, or the one that an anchor's `step_by_step` or a derivation implies.
fn reasoning(ask: &Ask, must_show_steps: bool) -> Option<Reasoning> {
    let implied = (must_show_steps || ask.task == Task::Derive).then(|| Reasoning {
        strategy: Some(Strategy::ChainOfThought),
        about: "".into(),
        depth: 1,
        show_work: false,
    });
    let how = ask.reasoning.clone().or(implied)?;
    Some(Reasoning { show_work: how.show_work || must_show_steps, ..how })
}

fn value_schema(module: &Module, node: &Node, ask: &Ask, key: &PlanKey) -> ValueSchema {
    let mut form = Form { needs_evidence: key.needs_evidence, ..Form::default() };
    match (&ask.task, key.stage) {
        (Task::Weave(weave), Stage::Tally | Stage::TallyFirst) => {
            return ValueSchema { json: task::tally_schema(ask, weave), ..ValueSchema::default() };
        }
        (Task::Derive, _) => return ValueSchema { json: string(), ..ValueSchema::default() },
        (Task::Weave(weave), _) => form.include = &weave.include,
        (Task::Probe(fields), _) => form.probed = fields,
        (Task::Answer, _) => {}
    }
    ValueSchema::new(module, node.ty, form)
}

/// Whether every answer that says anything has a quote in it, so that no list of quotes is needed.
fn always_quotes(program: &Program, ty: TypeId, ask: &Ask, key: &PlanKey) -> bool {
    fn quotes(program: &Program, ty: TypeId, evidence: bool, is_whole: bool) -> bool {
        match &program[ty].kind {
            TypeKind::CitedFact => true,
            TypeKind::Text(TextKind::FactualClaim) => evidence,
            TypeKind::List(inner) | TypeKind::Optional(inner) => {
                is_whole && quotes(program, *inner, evidence, true)
            }
            TypeKind::Record(fields) => {
                fields.iter().any(|f| quotes(program, f.ty, evidence, false))
            }
            _ => false,
        }
    }
    matches!(key.stage, Stage::Answer | Stage::FromTally)
        && ask.task != Task::Derive
        && quotes(program, ty, key.needs_evidence, true)
}

fn gates_read_confidence(program: &Program, node: &Node) -> bool {
    fn reads(program: &Program, id: ExprId) -> bool {
        program[id] == Expr::Confidence
            || program[id].operands().into_iter().any(|operand| reads(program, operand))
    }
    let mut rules = node.gates.iter().flat_map(|gate| gate.rules.iter());
    rules.any(|rule| reads(program, rule.when.test))
}
