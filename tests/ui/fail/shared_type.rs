extern crate renamed as axon;

mod people {
    axon::axon! { type Customer { id: Integer } }
}

// In flows/people.axon, a `Customer` has a `name`.
axon::axon! {
    import flows.people.{Customer} from crate::people

    flow Greet(customer: Customer) -> String { return "Dear ${customer.name}" }
}

fn main() {}
