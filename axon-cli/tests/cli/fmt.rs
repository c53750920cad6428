//! `axon fmt`.

use std::fs;

use crate::folder::Folder;

const MESSY: &str = "// Zoë's\ntype  Stars ( 1 .. 5 ) # of five\n";
const TIDY: &str = "// Zoë's\ntype Stars(1..5) # of five\n";

fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    fs::read(folder.path(name)).unwrap()
}

#[test]
fn check_names_the_line_and_changes_nothing() {
    let folder = Folder::new().with("a.axon", MESSY).with("b.axon", TIDY);
    assert_eq!(
        folder.axon("fmt --check a.axon b.axon").exits(1).stdout,
        "a.axon:2: not formatted\n"
    );
    assert_eq!(bytes(&folder, "a.axon"), MESSY.as_bytes());
    folder.axon("fmt a.axon").exits(0);
    assert_eq!(folder.axon("fmt --check a.axon b.axon").exits(0).stdout, "");
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    let saves: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for save in saves {
        let folder = Folder::new().with("données/é.axon", save(MESSY));
        folder.axon("fmt données/é.axon").exits(0);
        assert_eq!(bytes(&folder, "données/é.axon"), save(TIDY));
        folder.axon("fmt --check données/é.axon").exits(0);
    }
}

#[test]
fn standard_input_goes_to_standard_output_unchanged_but_for_layout() {
    let folder = Folder::new();
    let done = folder.piped("type  A // \x1b[31m\r\n", "fmt -").exits(0);
    assert_eq!(done.stdout, "type A // \x1b[31m\r\n");
    folder.piped(MESSY, "fmt --check -").exits(1).prints("<stdin>:2");
    assert_eq!(folder.piped("type {", "fmt -").exits(1).stdout, "");
}

#[test]
fn a_folder_is_searched_but_for_what_is_hidden_or_ignored() {
    let left = ["notes.txt", ".hidden/a.axon", "target/a.axon"];
    let folder = Folder::new().with(".git/HEAD", "").with(".gitignore", "target");
    let folder = left.iter().fold(folder.with("a/b/c.axon", MESSY), |f, name| f.with(name, MESSY));
    folder.axon("fmt").exits(0);
    assert_eq!(bytes(&folder, "a/b/c.axon"), TIDY.as_bytes());
    left.iter().for_each(|name| assert_eq!(bytes(&folder, name), MESSY.as_bytes()));
}

#[test]
fn a_file_that_cannot_be_formatted_is_left_alone_and_the_rest_are_done() {
    let large = " ".repeat(17 << 20);
    let faulty: [(&[u8], &str); 4] = [
        (b"type  A { b: }", "bad.axon:1:"),
        (b"type  Zo\xEB", "not UTF-8 text"),
        (b"t\0y\0p\0e\0", "not UTF-8 text"),
        (large.as_bytes(), "limit of 8 MiB"),
    ];
    for (content, cause) in faulty {
        let folder = Folder::new().with("bad.axon", content).with("good.axon", MESSY);
        folder.axon("fmt bad.axon good.axon").exits(1).says(cause);
        assert!(bytes(&folder, "bad.axon") == content);
        assert_eq!(bytes(&folder, "good.axon"), TIDY.as_bytes());
    }
    Folder::new().axon("fmt none.axon").exits(2).says("cannot read `none.axon`");
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_respected() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new().with("real.axon", MESSY).with("locked.axon", MESSY);
    for (name, mode) in [("real.axon", 0o640), ("locked.axon", 0o444)] {
        fs::set_permissions(folder.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }
    symlink("real.axon", folder.path("link.axon")).unwrap();
    folder.axon("fmt link.axon locked.axon").exits(1).says("`locked.axon`: it is read-only");
    assert!(folder.path("link.axon").is_symlink());
    assert_eq!(bytes(&folder, "real.axon"), TIDY.as_bytes());
    assert_eq!(fs::metadata(folder.path("real.axon")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(bytes(&folder, "locked.axon"), MESSY.as_bytes());
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 3);
}
