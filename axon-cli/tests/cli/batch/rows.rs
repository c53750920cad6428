//! Rows, as people save them.

use super::*;

const ECHO: &str = "
type Order { full_name: String, price: Float, is_paid: Boolean? }
flow Echo(full_name: String, price: Float, is_paid: Boolean?) -> Order {
    return Order { full_name: full_name, price: price, is_paid: is_paid }
}";

const CLEAN: &str = "id,full_name,price,is_paid\n7,\"Zoë \"\"Z\"\", Lee\nJr\",1.5,true\n8,Bo,2,\n";

fn echo(name: &str, rows: impl AsRef<[u8]>) -> (Folder, crate::folder::Done) {
    let folder = Folder::new().with("echo.axon", ECHO).with(name, rows);
    let done = folder.axon(&format!("batch echo.axon -i {name} -o out.jsonl"));
    (folder, done)
}

fn orders() -> [Value; 2] {
    let zoe = json!({ "full_name": "Zoë \"Z\", Lee\nJr", "price": 1.5, "is_paid": true });
    let bo = json!({ "full_name": "Bo", "price": 2.0, "is_paid": null });
    [json!({ "row": 1, "id": "7", "result": zoe }), json!({ "row": 2, "id": "8", "result": bo })]
}

#[test]
fn csv_reads_the_same_however_it_was_saved() {
    let zoe = "\"Zoë \"\"Z\"\", Lee\nJr\"";
    let european = format!("ID;Full Name;PRICE;Is-Paid\n7;{zoe};1,5;TRUE\n;;;\n\n8; Bo ;2;\n;;;\n");
    let tabs = format!("price\tid\tis_paid\tfull_name\n1.5\t7\tTrue\t{zoe}\n+2\t8\t\tBo");
    for rows in [
        CLEAN.into(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into_bytes(),
        CLEAN.replace('\n', "\r").into_bytes(),
        format!("Orders of May,,,\n,,,\n{CLEAN}{}", CLEAN.lines().next().unwrap()).into_bytes(),
        format!("sep=;\n{european}").into_bytes(),
        format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let (folder, done) = echo("in.csv", rows);
        done.exits(0);
        assert_eq!(lines(&folder), orders());
    }
}

#[test]
fn json_lines_read_the_same_however_they_were_saved() {
    let [zoe, _] =
        orders().map(|line| line["result"].to_string().replacen('{', "{\"id\":\"7\",", 1));
    let rows =
        format!("\u{feff}{zoe}\r\n\r\n{{\"ID\": \"8\", \"Full Name\": \"Bo\", \"price\": 2}}");
    let (folder, done) = echo("in.txt", &rows);
    done.exits(0);
    assert_eq!(lines(&folder), orders());
    folder.piped(rows, "batch echo.axon -i - -o piped.jsonl").exits(0);
    assert_eq!(folder.read("piped.jsonl"), folder.read("out.jsonl"));
}

#[test]
fn a_doubtful_row_fails_alone_with_its_line_and_cause() {
    for (row, cause) in [
        (&b"Lee; Bo;2;"[..], "line 3: it has 4 cells and the header has 3"),
        (b"Bo;2", "line 3: it has 2 cells"),
        (b"Bo;1.234;", "line 3: `price`: `1.234` may have decimals or thousands"),
        (b"Bo;$2;", "`$2` is no plain number"),
        (b";2;", "`full_name`: it is missing or empty"),
        (b"\"Bo\" Lee;2;", "a quote mark is not closed"),
        (b"Zo\xEB;2;", "CSV UTF-8"),
    ] {
        let rows = [b"full_name;price;is_paid\r\nAl;1;\r\n", row, b"\r\nCy;3;\r\n"].concat();
        let (folder, done) = echo("in.csv", rows);
        done.exits(1).says(cause).says("1 of 3 rows failed");
        assert_eq!(lines(&folder)[2]["result"]["full_name"], "Cy");
    }
}

#[test]
fn a_file_whose_rows_cannot_be_told_is_refused_whole() {
    for (name, rows, cause) in [
        ("in.csv", "name,price\nBo,2\n", "no column is named `full_name`; the header, on line 1"),
        ("in.csv", "full_name,price,Price\nBo,2,3\n", "two columns are named `price`"),
        ("in.csv", "full_name,price\nAl,1\n\"Bo,2\nCy,3\n", "line 3: a quote mark is not closed"),
        ("in.csv", "full_name,price\n\"Bo,2\n\"Cy\",3\n", "line 2: a quote mark is not closed"),
        ("in.csv", "full_name,price\n", "has no rows"),
        ("in.xlsx", "PK\x03\x04", "save the sheet as CSV"),
        ("in.json", "[{\"full_name\": \"Bo\"}]", "not JSON Lines"),
    ] {
        let (folder, done) = echo(name, rows);
        done.exits(2).says(cause);
        assert!(!folder.path("out.jsonl").exists());
    }
}

const JOIN: &str = r#"flow Join(doc: Document, end: String) -> String { return "{{doc}}{{end}}" }"#;

#[test]
fn each_file_of_a_folder_is_a_row_but_for_litter_and_the_batchs_own() {
    let folder = (Folder::new().with("docs/join.axon", JOIN))
        .with("docs/b/c.txt", "C")
        .with("docs/a.txt", "A")
        .with("docs/.DS_Store", "")
        .with("docs/Thumbs.db", "");
    let batch = "batch docs/join.axon -i docs -o docs/out.jsonl";
    folder.axon(batch).exits(2).says("give the others with --arg");
    for _ in 0..2 {
        folder.axon(&format!("{batch} --arg end=!")).exits(0);
        let (a, c) = (r#""file":"a.txt","result":"A!""#, r#""file":"b/c.txt","result":"C!""#);
        assert_eq!(
            folder.read("docs/out.jsonl"),
            format!("{{\"row\":1,{a}}}\n{{\"row\":2,{c}}}\n")
        );
    }
}

#[test]
fn a_column_may_name_files_or_be_copied() {
    let folder = (Folder::new().with("join.axon", JOIN).with("data/a.txt", "A"))
        .with("data/in.csv", "doc,end,Owner,notes\na.txt,?,Bo,x\n");
    let done = folder.axon("batch join.axon -i data/in.csv -o out.jsonl --path doc --keep owner");
    done.exits(0).says("does not read `notes`");
    assert_eq!(lines(&folder), [json!({ "row": 1, "owner": "Bo", "result": "A?" })]);
}

#[test]
#[cfg(unix)]
fn an_empty_file_and_a_link_to_a_folder_get_error_lines() {
    let folder =
        (Folder::new().with("join.axon", JOIN).with("docs/a.txt", " \n")).with("more/b.txt", "B");
    std::os::unix::fs::symlink("../more", folder.path("docs/more")).unwrap();
    let done = folder.axon("batch join.axon -i docs -o out.jsonl --arg end=!");
    done.exits(1).says("`a.txt` is empty").says("more: it is a link to a folder");
}

#[test]
fn a_fault_has_its_line_whatever_ends_the_lines() {
    for end in ["\n", "\r\n", "\r"] {
        let rows = ["full_name,price", "", "\"Bo", "Lee\",−2", "Cy,much", ""].join(end);
        let (folder, done) = echo("in.csv", rows);
        done.exits(1).says("line 5: `price`");
        assert_eq!(lines(&folder)[0]["result"]["price"], -2.0);
    }
}

#[test]
fn an_id_is_copied_exactly_or_not_at_all() {
    let row = |id| format!("{{\"id\":{id},\"full_name\":\"Bo\",\"price\":1e30}}\n");
    let (folder, done) =
        echo("in.jsonl", row("18446744073709551615") + &row("18446744073709551617"));
    done.exits(1).says("line 2: `id` has too many digits");
    assert_eq!(lines(&folder)[0]["id"], u64::MAX);
}

#[test]
fn rows_share_session_memory_only_under_a_session() {
    let program = "memory Notes { }
        flow Note(text: String) -> Integer {
            let found = recall(text) from Notes
            remember(text) -> Notes
            return found.length
        }";
    let folder = Folder::new().with("a.axon", program).with("in.csv", "text\nred tea\ngreen tea\n");
    let batch = "batch a.axon -i in.csv -o out.jsonl -j 1";
    folder.axon(batch).exits(1).says("--session");
    folder.axon(&format!("{batch} --session all")).exits(0);
    assert_eq!(lines(&folder)[1]["result"], 1);
}
