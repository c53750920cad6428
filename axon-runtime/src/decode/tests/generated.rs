//! Seeded properties over random values, written in random styles.

use fastrand::Rng;

use super::*;

const PIECES: [&str; 22] = [
    "a", "Zoë", " ", "\"", "'", "\\", "\n", "{", "}", "[", "]", ",", ":", "//", "/*", "```",
    "<think>", "</think>", "“", "😀", "null", "12",
];

fn text(rng: &mut Rng, most: usize) -> String {
    (0..rng.usize(..most)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect()
}

/// A random object, and its schema.
fn object(rng: &mut Rng, depth: usize) -> (Value, Value) {
    let fields = (0..rng.usize(1..4)).map(|index| {
        let (value, schema) = match rng.usize(..if depth == 0 { 4 } else { 6 }) {
            0 => (json!(rng.i64(..)), of("integer")),
            1 => (json!(rng.f64() * 1e3), of("number")),
            2 => (json!(rng.bool()), of("boolean")),
            3 => (json!(text(rng, 6)), of("string")),
            4 => object(rng, depth - 1),
            _ => {
                let (item, schema) = object(rng, depth - 1);
                (json!(vec![item; rng.usize(..3)]), list(schema))
            }
        };
        let key = format!("key_{depth}{index}");
        ((key.clone(), value), (key, schema))
    });
    let (values, schemas): (serde_json::Map<_, _>, serde_json::Map<_, _>) = fields.unzip();
    (values.into(), record(schemas.into()))
}

fn sloppy(rng: &mut Rng, value: &Value) -> String {
    let joined = |rng: &mut Rng, members: Vec<String>| {
        let end = if members.is_empty() || rng.bool() { "" } else { "," };
        members.join([",", ", ", ",\r\n", ", // next\n", "\n"][rng.usize(..5)]) + end
    };
    match value {
        Value::Array(items) => {
            let members = items.iter().map(|item| sloppy(rng, item)).collect();
            format!("[{}]", joined(rng, members))
        }
        Value::Object(map) => {
            let members = map.iter().map(|(key, value)| {
                let mark = ["\"", "'", ""][rng.usize(..3)];
                format!("{mark}{key}{mark}: {}", sloppy(rng, value))
            });
            let members = members.collect();
            format!("{{{}}}", joined(rng, members))
        }
        Value::Bool(true) if rng.bool() => "True".into(),
        Value::Number(number) if rng.bool() => format!("\"{number}\""),
        _ => value.to_string(),
    }
}

#[test]
fn valid_json_is_read_exactly_in_any_frame() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..1000 {
        let (value, schema) = object(&mut rng, 2);
        let shape = Shape::new(&schema);
        assert_eq!(shape.decode(&value.to_string()).unwrap().repairs, []);
        for frame in ["@", "```json\n@\n```", "<think>{a</think>Here [1]: @ Done."] {
            let reply = frame.replace('@', &format!("{value:#}"));
            assert_eq!(shape.decode(&reply).map(|d| d.value), Ok(value.clone()), "{reply}");
        }
    }
}

#[test]
fn sloppy_json_gives_the_value_that_was_meant() {
    let mut rng = Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..2000 {
        let (value, schema) = object(&mut rng, 2);
        let reply = sloppy(&mut rng, &value);
        match Shape::new(&schema).decode(&reply) {
            Ok(decoded) => assert_eq!(decoded.value, value, "{reply}"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused < 40, "{refused} were refused");
}

#[test]
fn no_prefix_of_an_answer_is_taken_for_one() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..200 {
        let (value, schema) = object(&mut rng, 2);
        let (shape, reply) = (Shape::new(&schema), value.to_string());
        for (end, _) in reply.char_indices().skip(1) {
            let prefix = &reply[..end];
            assert!(shape.decode(prefix).is_err_and(|error| error.is_cut_off()), "{prefix}");
        }
        assert_eq!(shape.partial(&reply), Some(value));
    }
}

#[test]
fn noise_gives_an_error_or_a_value_that_needs_no_more_repair() {
    let mut rng = Rng::with_seed(4);
    let shapes = [json!({}), of("string"), list(of("integer")), record(json!({"a": of("string")}))];
    let shapes = shapes.each_ref().map(Shape::new);
    for _ in 0..20_000 {
        let (shape, reply) = (&shapes[rng.usize(..shapes.len())], text(&mut rng, 14));
        shape.partial(&reply);
        match shape.decode(&reply) {
            Ok(decoded) => assert_eq!(shape.conform(decoded.value).unwrap().repairs, [], "{reply}"),
            Err(error) => assert!(!error.violations().is_empty(), "{reply}"),
        }
    }
}
