use std::fs;
use std::path::Path;

use crate::offline;

pub mod people {
    axon::include_axon!("tests/macros/flows/people.axon");

    fn is_named(name: &Name) -> Result<(), String> {
        if name.as_str().is_empty() { Err("a name has letters".into()) } else { Ok(()) }
    }
}

mod letters {
    axon::include_axon!("tests/macros/flows/letters.axon");
}

mod pricing {
    axon::axon! {
        import tests.macros.flows.people.{Customer, Tier} from super::people

        flow Upgrade(customer: Customer) -> Customer {
            return Customer { name: customer.name, tier: Tier.gold }
        }
    }
}

mod from_windows {
    axon::include_axon!("tests/macros/flows/utf16.axon");
}

mod tour {
    axon::include_axon!("tests/programs/sound/tokens.axon");
}

#[tokio::test]
async fn modules_share_one_type() {
    let customer = people::Customer { name: "Ada".into(), tier: people::Tier::Basic };
    let upgraded: people::Customer = pricing::upgrade(customer).on(&offline()).await.unwrap();
    assert_eq!(
        letters::greet(upgraded).on(&offline()).await.unwrap(),
        "Dear Ada, it's done. Warmly"
    );
    assert_eq!(letters::sign(false).on(&offline()).await.unwrap(), "Regards");
}

#[tokio::test]
async fn a_shared_type_brings_its_private_rule() {
    let customer = people::Customer { name: "".into(), tier: people::Tier::Basic };
    let error = pricing::upgrade(customer).on(&offline()).await.unwrap_err();
    assert!(error.to_string().contains("a name has letters"), "{error}");
}

#[tokio::test]
async fn a_file_may_be_utf16_with_crlf() {
    assert_eq!(from_windows::greet().on(&offline()).await.unwrap(), "Grüße,\nZoë");
}

#[test]
fn the_static_ir_is_what_the_compiler_made() {
    let compiled = axon::compile(include_str!("../programs/sound/tokens.axon")).unwrap();
    assert_eq!(tour::TOKENS.program().ir(), compiled.ir());
}

/// Cargo rebuilds a target when a file in this list of rustc's changes.
#[test]
fn included_and_imported_files_are_dependencies_of_the_crate() {
    let listed = fs::read_to_string(std::env::current_exe().unwrap().with_extension("d")).unwrap();
    for file in ["letters.axon", "signature.axon"] {
        let found = listed.split_whitespace().any(|path| Path::new(path).ends_with(file));
        assert!(found, "{file} is not in {listed}");
    }
}
