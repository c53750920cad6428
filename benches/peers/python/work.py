"""The work of `work/src/lib.rs`, in the Python peers: `work.py PEER MODE COUNT DOCUMENT`."""

import asyncio
import operator
import os
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel

QUESTION = "List the parties to this contract and what each must do."
MODEL = "gpt-4o"

Extract = Callable[[str], Awaitable[Any]]


class Party(BaseModel):
    name: str
    role: str


class Obligation(BaseModel):
    party: str
    action: str
    days: int | None
    risk: float


class Contract(BaseModel):
    title: str
    parties: list[Party]
    obligations: list[Obligation]


def plain_join(extract: Extract) -> Extract:
    async def join(document: str) -> Any:
        views = [await extract(document) for _ in range(3)]
        return await extract(" ".join(view.title for view in views))

    return join


def baml() -> tuple[Extract, Extract]:
    from baml_client import b

    return b.Extract, plain_join(b.Extract)


def dspy_peer() -> tuple[Extract, Extract]:
    import dspy

    class Read(dspy.Signature):
        document: str = dspy.InputField()
        contract: Contract = dspy.OutputField()

    base_url = os.environ["OPENAI_BASE_URL"]
    dspy.configure(lm=dspy.LM(f"openai/{MODEL}", api_base=base_url, model_type="chat", cache=False))
    predict = dspy.Predict(Read.with_instructions(QUESTION))

    async def extract(document: str) -> Contract:
        return (await predict.acall(document=document)).contract

    return extract, plain_join(extract)


class State(TypedDict):
    document: str
    views: Annotated[list[Contract], operator.add]


def langgraph() -> tuple[Extract, Extract]:
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, StateGraph

    model = ChatOpenAI(model=MODEL, base_url=os.environ["OPENAI_BASE_URL"]).with_structured_output(Contract)

    async def read(state: State) -> dict[str, list[Contract]]:
        text = " ".join(view.title for view in state["views"]) or state["document"]
        return {"views": [await model.ainvoke([("system", QUESTION), ("user", text)])]}

    def graph(first: list[str], then: str | None) -> Extract:
        builder = StateGraph(State)
        for name in first:
            builder.add_node(name, read).add_edge(START, name)
        if then:
            builder.add_node(then, read).add_edge(first, then)
        compiled = builder.compile()

        async def run(document: str) -> Contract:
            return (await compiled.ainvoke({"document": document, "views": []}))["views"][-1]

        return run

    return graph(["only"], None), graph(["a", "b", "c"], "all")


async def main(peer: str, mode: str, count: int, document: str) -> None:
    extract, join = {"baml": baml, "dspy": dspy_peer, "langgraph": langgraph}[peer]()
    if mode == "join":
        await extract(document)
        started = time.perf_counter()
        assert len((await join(document)).obligations) == 6
        print((time.perf_counter() - started) * 1e3)
        return
    at_once = {"serial": 1, "64": 64, "all": count}[mode]

    async def worker() -> None:
        for _ in range(count // at_once):
            assert len((await extract(document)).obligations) == 6

    await asyncio.gather(*(worker() for _ in range(at_once)))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), Path(sys.argv[4]).read_text()))
