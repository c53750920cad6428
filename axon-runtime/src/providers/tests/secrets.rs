//! Where a key must never go.

use super::*;

const BAD_KEY: &str = "bad-7c41e09b";

#[tokio::test]
async fn a_bad_key_is_tried_once_and_never_shown() {
    for rig in rigs(&[Reply::text("yes")]) {
        let rig = rig.with(|model| model.api_key(BAD_KEY));
        let error = rig.ask().await.unwrap_err();
        assert_eq!((error.fault, rig.server.rejections().len()), (ModelFault::Unauthorized, 1));
        assert!(error.message.contains("[hidden]"), "{error}");
        assert!(!format!("{error} {error:?} {:?}", rig.model).contains(BAD_KEY));
    }
}

#[tokio::test]
async fn secrets_in_headers_and_urls_are_hidden_and_control_codes_blanked() {
    let said = "in-header in-password in-query \x1b[2J";
    let rig = Rig::new(Api::Compat, &[Fault::Invalid(said.into())]);
    let url = rig.server.base_url().replace("//", "//me:in-password@") + "?code=in-query";
    let rig = rig.with(|model| model.base_url(url).header("api-key", "in-header"));
    let error = rig.ask().await.unwrap_err();
    let shown = format!("{error} {:?}", rig.model);
    assert!(!shown.contains("in-") && !shown.contains('\x1b'), "{shown}");
    let request = rig.last_request();
    assert_eq!(request.header("api-key"), Some("in-header"));
    assert_eq!(request.path, "/v1/chat/completions?code=in-query");
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let elsewhere = MockServer::scripted(Api::Compat, [Reply::text("yes")]);
    for status in [302, 307] {
        for rig in rigs(&[Fault::raw(status, ("location", &elsewhere.base_url()), "")]) {
            let error = rig.ask().await.unwrap_err();
            assert!(error.message.contains(&elsewhere.base_url()), "{error}");
        }
    }
    assert_eq!(elsewhere.connection_count(), 0);
}

#[tokio::test]
async fn the_environments_key_goes_only_to_the_environments_server() {
    for api in Api::ALL {
        let [home, other] = [(); 2].map(|()| MockServer::scripted(api, [Reply::text("yes")]));
        let environment = |name: &str| Some(home.env().into_iter().find(|pair| pair.0 == name)?.1);
        let model = HostedModel::in_environment(api.name().parse().unwrap(), &environment);
        model.call(&question()).await.unwrap();
        // A tenant with a blank key must not spend the operator's.
        let blank = model.with_key(" ").unwrap().call(&question()).await;
        let moved = model.base_url(other.base_url()).call(&question()).await;
        let keyless = matches!(api, Api::Ollama | Api::Compat);
        assert_eq!((blank.is_ok(), moved.is_ok()), (keyless, keyless));
        let requests = [home.requests(), other.requests()].concat();
        assert_eq!(requests.iter().filter_map(|request| request.key()).collect::<Vec<_>>(), [KEY]);
    }
}
