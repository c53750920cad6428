//! `Calculator` and `DateTime`.

use super::*;

async fn calculate(expression: &str) -> Result<String, Error> {
    call(&executor(), "tool Calculator { timeout: 20s }", &[expression]).await
}

#[tokio::test]
async fn arithmetic_is_exact() {
    for (expression, expected) in [
        ("0.1 + 0.2", "0.3"),
        ("(2.5 + 3) * 4^2", "88"),
        ("2^100", "1267650600228229401496703205376"),
        ("-2^2", "-4"),
        ("2 ** 3", "8"),
        ("15% of 80", "12"),
        ("200 * 15%", "30"),
        ("1,200 * 12", "14400"),
        ("7 × 6 − 2", "40"),
        ("1 / 3", "0.3333333333"),
        ("1e-15 / 3", "0.0000000000000003333333333"),
        ("sqrt(144)", "12"),
        ("10 mod 3", "1"),
        ("3 km to m", "3000 m"),
    ] {
        assert_eq!(calculate(expression).await.unwrap(), expected, "{expression}");
    }
}

#[tokio::test]
async fn what_is_faulty_or_ambiguous_is_refused() {
    for (expression, why) in [
        ("1 / 0", "division by zero"),
        ("1,5 + 1", "no commas"),
        ("2 +", "tool Calculator"),
        ("", "nothing to work out"),
        ("x: x x", "no place"),
        (&"1+".repeat(1_001), "at most 2000 bytes"),
    ] {
        assert_fails(calculate(expression).await, ErrorKind::Tool, why);
    }
    let deep = format!("{}1{}", "(".repeat(999), ")".repeat(999));
    assert_eq!(calculate(&deep).await.unwrap(), "1");
}

#[tokio::test]
async fn endless_work_ends_at_the_timeout() {
    let outcome = call(&executor(), "tool Calculator { timeout: 50ms }", &["99999999!"]).await;
    assert_fails(outcome, ErrorKind::Timeout, "tool Calculator");
}

#[tokio::test]
async fn results_decode_as_the_type_of_the_step() {
    let source = r#"
        tool Calculator { }
        tool DateTime { }
        type Both { total: Float, year: Integer, there: String }
        flow Go() -> Both {
            step Total { use Calculator("950 * 12.5")  output: Float }
            step Year { use DateTime("year of 2027-12-31 + 1 day")  output: Integer }
            let there = use DateTime("2027-07-01 09:30 Europe/Paris in Asia/Tokyo")
            return Both { total: Total.output, year: Year.output, there }
        }"#;
    let both =
        serde_json::json!({"total": 11875.0, "year": 2028, "there": "2027-07-01T16:30:00+09:00"});
    assert_eq!(run(&executor(), source).await.unwrap(), both);
}

#[tokio::test]
async fn a_percentage_is_never_guessed_at() {
    let work_out = async |sum| call(&executor(), "tool Calculator { }", &[sum]).await;
    for (sum, result) in [
        ("80 * 15 %", "12"),
        ("80 * 15 percent", "12"),
        ("1/4 to %", "25%"),
        ("200 * (1 + 15%)", "230"),
        ("200 + 15% of 200", "230"),
        ("200 * -15%", "-30"),
        ("5% + 15%", "0.2"),
        ("200 + 10 % 3", "201"),
    ] {
        assert_eq!(work_out(sum).await.unwrap(), result, "{sum}");
    }
    for sum in ["200 + 15%", "200 + 15 percent", "(21 - 2.5 %) * 2", "3 * 1 + 15% + 4"] {
        assert_fails(work_out(sum).await, ErrorKind::Tool, "ambiguous");
    }
}
