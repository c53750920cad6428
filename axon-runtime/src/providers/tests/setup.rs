//! From names and variables to a client. Nothing here is sent anywhere.

use super::*;

fn environment(pairs: &[(&str, &str)]) -> impl Fn(&str) -> Option<String> {
    move |name| pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
}

fn url(provider: Provider, pairs: &[(&str, &str)], name: &str) -> Result<String, ModelError> {
    let model = HostedModel::in_environment(provider, &environment(pairs)).model(name);
    Ok(model.resolve()?.endpoint.stream_url.to_string())
}

#[test]
fn the_first_provider_with_a_key_is_chosen() {
    let chosen = |pairs| Provider::with_key_in(&environment(pairs));
    assert_eq!(chosen(&[("OLLAMA_API_KEY", "k")]), None);
    assert_eq!(chosen(&[("GEMINI_API_KEY", "k")]), Some(Provider::Gemini));
    assert_eq!(chosen(&[("GEMINI_API_KEY", "k"), ("OPENAI_API_KEY", "k")]), Some(Provider::OpenAi));
}

#[test]
fn each_provider_has_its_vendors_address() {
    let keys = [("ANTHROPIC_API_KEY", "k"), ("OPENAI_API_KEY", "k"), ("GOOGLE_API_KEY", "k")];
    let url = |provider, name| url(provider, &keys, name).unwrap();
    assert_eq!(url(Provider::Anthropic, ""), "https://api.anthropic.com/v1/messages");
    assert_eq!(url(Provider::OpenAi, ""), "https://api.openai.com/v1/responses");
    assert_eq!(url(Provider::Ollama, ""), "http://127.0.0.1:11434/api/chat");
    assert_eq!(
        url(Provider::Gemini, "models/../a?b#c"),
        "https://generativelanguage.googleapis.com/v1beta/models/..%2Fa%3Fb%23c:streamGenerateContent?alt=sse"
    );
}

#[test]
fn ollamas_host_may_lack_a_scheme_a_host_or_a_port() {
    let cases = [
        ("box", "http://box:11434"),
        (":8080", "http://127.0.0.1:8080"),
        ("box:80", "http://box"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box/llm/", "https://box/llm"),
    ];
    for (host, base) in cases {
        let url = url(Provider::Ollama, &[("OLLAMA_HOST", host)], "").unwrap();
        assert_eq!(url, format!("{base}/api/chat"));
    }
}

#[test]
fn a_faulty_setup_names_its_cause() {
    let error = |provider, pairs| url(provider, pairs, "").unwrap_err().message;
    assert!(error(Provider::Anthropic, &[]).contains("set ANTHROPIC_API_KEY"));
    assert!(error(Provider::Compat, &[]).contains("set OPENAI_BASE_URL"));
    assert!(error(Provider::Compat, &[("OPENAI_BASE_URL", "localhost:8000")]).contains("http://"));
    let stray = error(Provider::OpenAi, &[("OPENAI_API_KEY", "sk-se\ncret")]);
    assert!(stray.contains("stray character") && !stray.contains("sk-se"));
    let unknown = HostedModel::from_spec("antropic/claude").unwrap_err().message;
    assert!(unknown.contains("\"antropic\"") && unknown.contains("anthropic, openai"));
}

#[test]
fn a_models_name_may_hold_slashes() {
    let model = HostedModel::from_spec("Ollama/hf.co/team/model:q4").unwrap();
    assert_eq!((model.provider(), model.name()), (Provider::Ollama, "ollama/hf.co/team/model:q4"));
}
