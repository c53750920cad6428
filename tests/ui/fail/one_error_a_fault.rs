renamed::axon! {
    persona Clerk { tone: percise }
    type Terms { tenant: Strng, rent Float, rooms: Integer }
    type Chain { next: Chain }

    flow Read(lease: Document) -> Terms {
        step First { given: lese  ask: "Who rents?" }
        step Second { ask: "Does ${Frist.output} pay?" }
    }

    flow Compare(terms: Terms) -> Boolean { return terms.rooms + 1 == "two" }
}

// The types and functions are there all the same.
async fn rooms(_: Chain) -> Result<i64, renamed::Error> {
    let terms: Terms = read("a lease").await?;
    compare(terms.clone()).await?;
    Ok(terms.rooms)
}

fn main() {
    let _ = (rooms, &READ);
}
