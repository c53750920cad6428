//! Generated programs of branches, loops and early returns mean the same as graphs.

use axon_core::eval::Evaluator;
use axon_core::ir::{GraphId, Op, Program, Slot};
use axon_core::value::Value;
use fastrand::Rng;

use crate::sound;

/// Runs a graph, where each node sees only the slots that it waits for.
fn run(
    program: &Program,
    graph: GraphId,
    mut slots: Vec<Value>,
    stored: &mut Vec<Value>,
) -> Vec<Value> {
    let at = |slots: &[Value], slot: Slot| slots[slot.0 as usize].clone();
    for node in program[graph].nodes.iter() {
        let read = |slot| node.after.contains(&slot).then(|| at(&slots, slot));
        let eval = |expr| Evaluator::new(program).with_slots(&read).eval(expr).expect("a value");
        let value = match &node.op {
            _ if node.guard.is_some_and(|guard| read(guard) != Some(Value::Boolean(true))) => {
                Value::Null
            }
            Op::Compute(expr) => eval(*expr),
            Op::Remember(_, expr) => {
                stored.push(eval(*expr));
                eval(*expr)
            }
            Op::Loop(each) => {
                let Value::List(items) = eval(each.items) else { panic!("no list") };
                let captures = each.captures.iter().map(|slot| read(*slot).expect("a capture"));
                let inputs =
                    |item: &Value| [item.clone()].into_iter().chain(captures.clone()).collect();
                let rows: Vec<_> = items
                    .iter()
                    .map(|item| run(program, each.body, inputs(item), stored))
                    .collect();
                let column =
                    |at: usize| Value::List(rows.iter().map(|row| row[at].clone()).collect());
                Value::List((0..program[each.body].results.len()).map(column).collect())
            }
            other => panic!("{other:?}"),
        };
        slots.push(value);
    }
    program[graph].results.iter().map(|slot| at(&slots, *slot)).collect()
}

/// Writes a program and, beside it, works out what it does.
#[derive(Clone)]
struct Writer {
    rng: Rng,
    text: String,
    names: usize,
    /// The integers in scope.
    scope: Vec<(String, i64)>,
    /// Whether the text being written is on the path that runs.
    runs: bool,
    last: i64,
    returned: Option<i64>,
    stored: Vec<Value>,
}

impl Writer {
    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    fn pick(&mut self) -> (String, i64) {
        self.scope[self.rng.usize(..self.scope.len())].clone()
    }

    fn number(&mut self) -> (String, i64) {
        let ((a, x), (b, y), k) = (self.pick(), self.pick(), self.rng.i64(1..50));
        if self.rng.u8(..5) == 0 {
            (a, x)
        } else {
            (format!("({a} * {k} + {b}) % 97"), (x * k + y) % 97)
        }
    }

    fn is_live(&self) -> bool {
        self.runs && self.returned.is_none()
    }

    fn bind(&mut self, name: String) {
        let (text, value) = self.number();
        self.text += &format!("let {name} = {text}\n");
        self.scope.push((name, value));
        if self.is_live() {
            self.last = value;
        }
    }

    fn block(&mut self, depth: usize, may_return: bool) {
        for _ in 0..self.rng.usize(0..4) {
            match self.rng.u8(..if depth > 3 { 2 } else { 6 }) {
                0 => {
                    let name = self.fresh();
                    self.bind(name);
                }
                1 => {
                    let (text, value) = self.number();
                    self.text += &format!("remember({text}) -> Log\n");
                    self.stored.extend(self.is_live().then_some(Value::Integer(value)));
                }
                2 => self.each(depth),
                3 => self.choice(depth, may_return, 3),
                _ => self.choice(depth, may_return, 2),
            }
        }
    }

    /// An `if`, or a `match` of three arms.
    fn choice(&mut self, depth: usize, may_return: bool, arms: i64) {
        let (test, value) = self.pick();
        let heads = match arms {
            2 => vec![format!("if {test} % 2 == 0"), "else".into()],
            _ => {
                vec![format!("match kinds[{test} % 3] {{ a ->"), "Kind.b ->".into(), "_ ->".into()]
            }
        };
        let shared = self.rng.bool().then(|| self.fresh());
        let written = if arms == 2 && shared.is_none() { self.rng.i64(1..=2) } else { arms };
        let (outer, known, staying) = (self.runs, self.scope.len(), self.rng.i64(0..arms));
        let mut merged = 0;
        for (arm, head) in (0..written).zip(heads) {
            self.runs = outer && value % arms == arm;
            self.text += &format!("{head} {{\n");
            self.block(depth + 1, may_return);
            if may_return && arm != staying && self.rng.u8(..3) == 0 {
                let (text, value) = self.number();
                self.text += &format!("return {text}\n");
                self.returned = self.returned.or(self.runs.then_some(value));
            } else if let Some(name) = &shared {
                self.bind(name.clone());
                merged =
                    if value % arms == arm { self.scope[self.scope.len() - 1].1 } else { merged };
            }
            self.text += "}\n";
            self.scope.truncate(known);
        }
        self.text += if arms == 3 { "}\n" } else { "" };
        self.runs = outer;
        self.scope.extend(shared.map(|name| (name, merged)));
    }

    /// A loop, whose body is written anew from the same seed for each item.
    fn each(&mut self, depth: usize) {
        let (items, item, made, sum) =
            ([self.pick(), self.pick()], self.fresh(), self.fresh(), self.fresh());
        self.text += &format!("for {item} in [{}, {}] {{\n", items[0].0, items[1].0);
        let (start, mut total) = (self.clone(), 0);
        for (_, value) in items {
            *self = Self { stored: self.stored.clone(), ..start.clone() };
            self.scope.push((item.clone(), value));
            self.block(depth + 2, false);
            self.bind(made.clone());
            total += self.scope[self.scope.len() - 1].1;
        }
        self.text += &format!("}}\nlet {sum} = {made}.sum()\n");
        self.scope = [start.scope, vec![(sum, total)]].concat();
        if self.is_live() {
            self.last = total;
        }
    }
}

#[test]
fn a_graph_yields_and_stores_what_its_statements_say() {
    for seed in 0..200 {
        let input = seed as i64 % 97;
        let mut writer = Writer {
            rng: Rng::with_seed(seed),
            text: "enum Kind { a, b, c }  memory Log { store: session }
                flow Main(x: Integer) -> Integer { let kinds: List<Kind> = [a, b, c]\n"
                .into(),
            names: 0,
            scope: vec![("x".into(), input)],
            runs: true,
            last: 0,
            returned: None,
            stored: Vec::new(),
        };
        writer.bind("first".into());
        writer.block(0, true);
        writer.block(0, true);
        let Writer { text, last, returned, stored: expected, .. } = writer;
        let program = sound(&format!("{text}}}"));
        let mut stored = Vec::new();
        let result =
            run(&program, program.flows[0].graph, vec![Value::Integer(input)], &mut stored);
        assert_eq!(
            (result, stored),
            (vec![Value::Integer(returned.unwrap_or(last))], expected),
            "{text}"
        );
    }
}

#[test]
fn the_first_of_many_returns_that_is_reached_wins() {
    let returns: String = (0..100).map(|n| format!("if x <= {n} -> return {n}\n")).collect();
    let program = sound(&format!("flow Main(x: Integer) -> Integer {{ {returns} return -1 }}"));
    for (input, wanted) in [(0, 0), (17, 17), (99, 99), (100, -1)] {
        let result =
            run(&program, program.flows[0].graph, vec![Value::Integer(input)], &mut Vec::new());
        assert_eq!(result, [Value::Integer(wanted)]);
    }
}

#[test]
fn a_value_cannot_double_until_memory_runs_out() {
    for doubled in ["x + x", r#""${x}${x}""#] {
        let program = sound(&format!("flow Main(x: String) -> String {{ return {doubled} }}"));
        let Op::Compute(expr) = program.graphs[0].nodes[0].op else { panic!("no computation") };
        let large = Value::from("x".repeat(129 << 20));
        let result = Evaluator::new(&program).with_slots(&|_| Some(large.clone())).eval(expr);
        assert_eq!(result.err().as_deref(), Some("the result would take more than 256 MiB"));
    }
}
