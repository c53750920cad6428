extern crate renamed as axon;

axon::axon! {
    # one line of a bill
    type Line { cost: Float }
}

axon::include_axon!("no/such/file.axon");

axon::include_axon!(flows);

axon::axon! {
    type Bill { dueDate: String, due_date: String }
}

axon::axon! {
    #[derive(Hash)]
    type Part { name: String }

    flow ReadPDF() -> Integer { return 1 }
    flow ReadPdf() -> Integer { return 2 }
}

fn main() {}
