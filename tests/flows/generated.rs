//! Generated programs run to one well-typed value, whatever the order of the replies.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use axon::ModelRequest;
use axon::testing::Reply;
use fastrand::Rng;

use super::*;

const TYPES: [&str; 7] = ["Integer", "Boolean", "String", "Stars", "Mood", "Note", "List<Note>"];
const PRELUDE: &str = "type Stars(1..5)  enum Mood { glad, sad }
    type Note { text: String, stars: Stars, mood: Mood?, facts: List<CitedFact> }
    flow Helper(doc: Document, n: Integer) -> Note { step Inner { given: doc  ask: \"Note ${n}\" } }";

/// Names in scope, with their types.
type Scope = Vec<(String, String)>;

struct Writer {
    rng: Rng,
    steps: Vec<String>,
}

impl Writer {
    fn pick(&mut self, scope: &Scope, is_wanted: impl Fn(&str) -> bool) -> (String, String) {
        let fitting: Vec<_> = scope.iter().filter(|(_, ty)| is_wanted(ty)).collect();
        fitting[self.rng.usize(..fitting.len())].clone()
    }

    fn name(&mut self) -> String {
        self.steps.push(format!("S{}", self.steps.len()));
        self.steps[self.steps.len() - 1].clone()
    }

    fn step(&mut self, name: &str, ty: &str, scope: &Scope) -> String {
        let (input, _) = self.pick(scope, |ty| ty != "Document");
        format!("step {name} {{ given: [doc, {input}]  ask: \"Go\"  output: {ty} }}\n")
    }

    fn block(&mut self, scope: &mut Scope, depth: u32) -> String {
        (0..self.rng.usize(1..5)).map(|_| self.statement(scope, depth)).collect()
    }

    /// A block that ends by making the step of this name.
    fn arm(&mut self, name: &str, ty: &str, scope: &Scope, depth: u32) -> String {
        let mut inner = scope.clone();
        format!("{{ {}{} }}", self.block(&mut inner, depth + 1), self.step(name, ty, &inner))
    }

    fn statement(&mut self, scope: &mut Scope, depth: u32) -> String {
        let (name, ty) = (self.name(), TYPES[self.rng.usize(..TYPES.len())]);
        let number = self.pick(scope, |ty| ty == "Integer").0;
        let (text, made) = match self.rng.u8(..if depth < 2 { 8 } else { 4 }) {
            0 => {
                let text = format!("let {name} = {number} % 7 + 1\n");
                scope.push((name, "Integer".into()));
                return text;
            }
            1 => (
                format!("step {name} {{ given: [doc, {number}]  apply: Helper }}\n"),
                "Note".to_owned(),
            ),
            4 => {
                let [then, otherwise] = [0; 2].map(|_| self.arm(&name, ty, scope, depth));
                (format!("if {number} > 2 {then} else {otherwise}\n"), ty.to_owned())
            }
            5 => {
                let mood = self.pick(scope, |ty| ty == "Mood").0;
                let [glad, sad] = [0; 2].map(|_| self.arm(&name, ty, scope, depth));
                (format!("match {mood} {{ glad -> {glad} sad -> {sad} }}\n"), ty.to_owned())
            }
            6 => {
                let (list, of) = self.pick(scope, |ty| ty.starts_with("List<"));
                let item = (format!("item{name}"), of["List<".len()..of.len() - 1].to_owned());
                let body =
                    self.arm(&name, ty, &[&scope[..], std::slice::from_ref(&item)].concat(), depth);
                (format!("for {} in {list} {body}\n", item.0), format!("List<{ty}>"))
            }
            7 => {
                let other = self.name();
                (
                    format!(
                        "par {{ {}{} }}\n",
                        self.step(&other, ty, scope),
                        self.step(&name, ty, scope)
                    ),
                    ty.to_owned(),
                )
            }
            _ => (self.step(&name, ty, scope), ty.to_owned()),
        };
        scope.push((format!("{name}.output"), made));
        text
    }
}

/// A program whose result holds every value that its top level makes, and the names of its steps.
fn program(seed: u64) -> (String, Vec<String>) {
    let params =
        [("doc", "Document"), ("n", "Integer"), ("mood", "Mood"), ("all", "List<Integer>")];
    let mut scope: Scope = params.map(|(name, ty)| (name.into(), ty.into())).into();
    let mut writer = Writer { rng: Rng::with_seed(seed), steps: vec!["Inner".into()] };
    let body = writer.block(&mut scope, 0) + &writer.block(&mut scope, 0);
    let fields = |part: fn(&(String, String)) -> &str| {
        let fields =
            scope.iter().enumerate().map(|(at, entry)| format!("f{at}: {}, ", part(entry)));
        fields.collect::<String>()
    };
    let source = format!(
        "{PRELUDE}\ntype All {{ {} }}
         flow Main(doc: Document, n: Integer, mood: Mood, all: List<Integer>) -> All {{
         {body} return All {{ {} }} }}",
        fields(|(_, ty)| ty),
        fields(|(name, _)| name),
    );
    (source, writer.steps)
}

fn instance(schema: &Json, rng: &mut Rng) -> Json {
    if let Some(choices) = schema["anyOf"].as_array() {
        return instance(&choices[0], rng);
    }
    match (schema["type"].as_str(), schema["enum"].as_array()) {
        (_, Some(words)) => words[rng.usize(..words.len())].clone(),
        (Some("integer"), _) => json!(rng.i64(1..=5)),
        (Some("boolean"), _) => json!(rng.bool()),
        (Some("array"), _) => {
            (0..rng.usize(..3)).map(|_| instance(&schema["items"], rng)).collect()
        }
        (Some("object"), _) => {
            let fields = schema["properties"].as_object().unwrap().iter();
            fields.map(|(key, field)| (key, instance(field, rng))).collect()
        }
        _ => json!(["Ana Ruiz", "Elm Road", "$900"][rng.usize(..3)]),
    }
}

/// The value depends only on the first prompt; the delay, and whether garbage comes first, on `order`.
fn reply(request: &ModelRequest, order: u64) -> Reply {
    let mut hasher = DefaultHasher::new();
    (&request.step, request.messages[1].text()).hash(&mut hasher);
    let mut timing = Rng::with_seed(hasher.finish() ^ order);
    let delay = Duration::from_millis(timing.u64(1..50));
    if request.attempt == 1 && timing.u8(..5) == 0 {
        return Reply::raw("{\"value\": {\"x\"").after(delay);
    }
    let schema = request.output_schema.as_ref().unwrap().json();
    Reply::json(instance(&schema["properties"]["value"], &mut Rng::with_seed(hasher.finish())))
        .after(delay)
}

#[tokio::test(start_paused = true)]
async fn a_generated_program_gives_one_well_typed_value_in_any_order() {
    let arguments = json!({"n": 3, "mood": "sad", "all": [1, 4]});
    for seed in 0..100 {
        let (source, steps) = program(seed);
        let mut results = Vec::new();
        for order in 1..=3 {
            let add = |script: Script, step: &String| {
                script.reply_with(step, move |request| reply(request, order))
            };
            let executor = steps.iter().fold(Script::new(), add).executor();
            let result = call(&source, arguments.clone()).on(&executor).await;
            results.push(result.unwrap_or_else(|error| panic!("{error}\n{source}")));
        }
        assert!(results.iter().all(|result| *result == results[0]), "{source}");
        let compiled = axon::compile(&source).unwrap();
        let ty = compiled.type_named("All").unwrap();
        assert_eq!(compiled.argument_from_json(ty, results[0].to_json()).unwrap(), results[0]);
        assert_eq!(axon_core::eval::violations(compiled.ir(), &results[0], ty), []);
    }
}
