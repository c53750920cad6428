use super::*;

#[test]
fn a_choice_forgives_case_but_not_a_near_word() {
    let level = json!({"enum": ["very_high", "low"]});
    let high = || json!("very_high");
    recovers(
        &level,
        &[("\"Very High\"", high()), ("VERY-HIGH", high()), ("**very_high**.", high())],
    );
    refuses(&level, &["\"high\"", "not low", "low or very_high", "\"lowest\"", "0"]);
    refuses(&json!({"enum": ["Mb", "MB"]}), &["\"mb\""]);
}

#[test]
fn a_tag_picks_its_alternative() {
    let variant = |tag, size| record(json!({"kind": {"const": tag}, "size": of(size)}));
    let schema = json!({"oneOf": [variant("a", "integer"), variant("b", "string")]});
    recovers(&schema, &[(r#"{"kind": "A", "size": "3"}"#, json!({"kind": "a", "size": 3}))]);
    refuses(&schema, &[r#"{"kind": "c", "size": 3}"#, r#"{"size": 3}"#]);
}

#[test]
fn a_value_that_fits_as_it_is_stays_so() {
    let schema = json!({"type": ["integer", "string", "null"]});
    recovers(&schema, &[("\"3\"", json!("3")), ("3", json!(3)), ("\"null\"", json!("null"))]);
}

#[test]
fn references_may_recur() {
    let tree = record(json!({"parts": list(json!({"$ref": "#/$defs/A%20tree"}))}));
    let schema = json!({"$ref": "#/$defs/A%20tree", "$defs": {"A tree": tree}});
    recovers(&schema, &[("{parts: [{parts: []}]}", json!({"parts": [{"parts": []}]}))]);
    refuses(&schema, &["{parts: [{parts: [1]}]}"]);
}

#[test]
fn schemas_that_refer_to_themselves_alone_end() {
    recovers(&json!({"$ref": "#"}), &[("1", json!(1))]);
    recovers(&json!({"anyOf": [{"$ref": "#"}, of("integer")]}), &[("1", json!(1))]);
    refuses(&list(json!({"$ref": "#"})), &["[1]"]);
}

#[test]
fn bounds_lengths_tuples_and_maps_are_enforced() {
    let score = json!({"allOf": [{"type": "number", "minimum": 0}, {"exclusiveMaximum": 1}]});
    recovers(&score, &[("0", json!(0)), (".5", json!(0.5))]);
    refuses(&score, &["-0.1", "1"]);
    let pair =
        json!({"prefixItems": [of("integer"), {"maxLength": 2}], "items": false, "minItems": 2});
    recovers(&pair, &[(r#"["1", "éé"]"#, json!([1, "éé"]))]);
    refuses(&pair, &["[1]", r#"[1, "abc"]"#, r#"[1, "a", 2]"#]);
    let counts = json!({"type": "object", "additionalProperties": of("integer")});
    recovers(&counts, &[("{a: '1'}", json!({"a": 1}))]);
    refuses(&counts, &["{a: 1, a: 2}", "{a: 'x'}"]);
}

#[test]
fn a_misspelled_optional_key_is_not_dropped() {
    let schema =
        json!({"properties": {"id": of("integer"), "note": of("string")}, "required": ["id"]});
    refuses(&schema, &[r#"{"id": 1, "notes": "late"}"#, r#"{"id": 1, "extra": {"note": "late"}}"#]);
    recovers(&schema, &[(r#"{"id": 1, "note": null}"#, json!({"id": 1}))]);
}

#[test]
fn parsed_data_conforms_like_a_reply() {
    let shape = Shape::new(&list(of("integer")));
    assert_eq!(shape.conform(json!(["1", 2.0])).unwrap().value, json!([1, 2]));
    assert!(shape.conform(json!([1.5])).is_err());
}
