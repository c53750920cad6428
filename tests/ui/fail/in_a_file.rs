mod included {
    renamed::include_axon!("flows/faulty.axon");
}

mod imported {
    renamed::axon! { import flows.faulty.{Launder} }
}

fn main() {
    let _ = (included::launder("a report"), imported::launder("a report"));
}
