use std::fs;
use std::path::Path;

use crate::crowded;

#[tokio::test]
async fn blocks_side_by_side_run_their_own_flows() -> Result<(), renamed::Error> {
    let executor = renamed::Executor::new(renamed::testing::Script::new());
    assert_eq!(crowded::first("a").on(&executor).await?.text, "a");
    assert_eq!(crowded::second(1, 2, 3, 4, 5, 6, 7, 8).on(&executor).await?.text, "12345678");
    assert!(crowded::inner::first(0.5).on(&executor).await?.number > 0.0);
    Ok(())
}

#[tokio::test]
async fn a_block_works_inside_a_function() -> Result<(), renamed::Error> {
    renamed::axon! {
        type Sum { total: Integer }
        flow Add(numbers: List<Integer>) -> Sum { return Sum { total: numbers.sum() } }
    }
    let executor = renamed::Executor::new(renamed::testing::Script::new());
    assert_eq!(add([1, 2, 3]).on(&executor).await?, Sum { total: 6 });
    Ok(())
}

#[test]
fn faults_are_rustc_errors() -> std::io::Result<()> {
    // trybuild compiles the cases as a package of its own, beside whose manifest they find files.
    let program = std::env::current_exe()?;
    let target = program.ancestors().nth(3).expect("tests run from TARGET/PROFILE/deps");
    let copies = target.join("tests/trybuild").join(env!("CARGO_PKG_NAME")).join("flows");
    fs::create_dir_all(&copies)?;
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("flows"))? {
        let file = file?;
        fs::copy(file.path(), copies.join(file.file_name()))?;
    }
    trybuild::TestCases::new().compile_fail("fail/*.rs");
    Ok(())
}
