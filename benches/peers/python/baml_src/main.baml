class Party {
  name string
  role string
}

class Obligation {
  party string
  action string
  days int?
  risk float
}

class Contract {
  title string
  parties Party[]
  obligations Obligation[]
}

client<llm> Mock {
  provider "openai-generic"
  options {
    base_url env.OPENAI_BASE_URL
    api_key env.OPENAI_API_KEY
    model "gpt-4o"
  }
}

function Extract(document: string) -> Contract {
  client Mock
  prompt #"
    List the parties to this contract and what each must do.
    {{ ctx.output_format }}
    {{ _.role("user") }}
    {{ document }}
  "#
}

generator client {
  output_type "python/pydantic"
  output_dir "../"
  version "0.226.3"
  default_client_mode async
}
