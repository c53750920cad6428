//! Async Rust functions as tools.

use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Declaration, Invocation, Tool, ToolError, ToolInfo, ToolOutput};
use crate::ErrorKind;

/// What can implement a tool: a [`Tool`], or an async function or closure.
///
/// A function takes the declared parameters in order, up to eight, each as any `Deserialize` type.
/// It returns a `Result` of any `Serialize` type or a [`ToolOutput`], and of any `Display` error
/// or a [`ToolError`]. `Shape` only tells these cases apart, and is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a tool",
    note = "a tool is an async function whose arguments are `Deserialize` and owned, and which \
            returns a `Result` of a `Serialize` value and a `Display` error"
)]
pub trait IntoTool<Shape> {
    /// The tool.
    fn into_tool(self) -> Arc<dyn Tool>;
}

impl<T: Tool> IntoTool<()> for T {
    fn into_tool(self) -> Arc<dyn Tool> {
        Arc::new(self)
    }
}

/// What a function that is a tool may return in `Ok`.
pub trait IntoOutput {
    /// The result.
    fn into_output(self) -> Result<ToolOutput, ToolError>;
}

impl<T: Serialize> IntoOutput for T {
    fn into_output(self) -> Result<ToolOutput, ToolError> {
        Ok(ToolOutput::data(serde_json::to_value(self)?))
    }
}

impl IntoOutput for ToolOutput {
    fn into_output(self) -> Result<ToolOutput, ToolError> {
        Ok(self)
    }
}

/// A function with its first argument: see [`with_state`].
#[derive(Debug, Clone)]
pub struct WithState<S, F>(S, F);

/// A tool that calls `function` with a clone of `state`, and then the tool's arguments.
pub fn with_state<S, F>(state: S, function: F) -> WithState<S, F> {
    WithState(state, function)
}

/// A function that takes its arguments as a tuple.
struct Function<F, Arguments>(F, PhantomData<fn(Arguments)>);

trait Arguments: Sized + 'static {
    const COUNT: usize;

    fn read(call: &Invocation<'_>) -> Result<Self, ToolError>;
}

#[async_trait]
impl<F, A, Work, T, E> Tool for Function<F, A>
where
    F: Fn(A) -> Work + Send + Sync + 'static,
    A: Arguments,
    Work: Future<Output = Result<T, E>> + Send,
    T: IntoOutput,
    E: Display + 'static,
{
    async fn prepare(&self, declaration: &Declaration) -> Result<ToolInfo, ToolError> {
        let declared = declaration.parameters.as_ref().map(|parameters| parameters.len());
        match (declared.unwrap_or(A::COUNT.min(1)), A::COUNT) {
            (0, 0) => {
                let nothing = serde_json::json!({"type": "object", "properties": {}});
                Ok(ToolInfo { parameters: Some(nothing), ..ToolInfo::default() })
            }
            (declared, taken) if declared == taken => Ok(ToolInfo::default()),
            (declared, taken) => Err(ToolError::fatal(
                ErrorKind::Setup,
                format!("its `parameters` number {declared}, but its function takes {taken}"),
            )),
        }
    }

    async fn call(&self, call: Invocation<'_>) -> Result<ToolOutput, ToolError> {
        let work = (self.0)(A::read(&call)?);
        work.await.map_err(ToolError::of_any)?.into_output()
    }
}

macro_rules! functions {
    ($($count:literal: ($($position:tt $argument:ident),*))*) => {$(
        impl<$($argument: DeserializeOwned + 'static),*> Arguments for ($($argument,)*) {
            const COUNT: usize = $count;

            fn read(_call: &Invocation<'_>) -> Result<Self, ToolError> {
                Ok(($(_call.argument($position)?,)*))
            }
        }

        impl<F, Work, T, E, $($argument),*> IntoTool<fn($($argument),*)> for F
        where
            F: Fn($($argument),*) -> Work + Send + Sync + 'static,
            Work: Future<Output = Result<T, E>> + Send,
            T: IntoOutput,
            E: Display + 'static,
            $($argument: DeserializeOwned + 'static,)*
        {
            fn into_tool(self) -> Arc<dyn Tool> {
                let spread = move |_all: ($($argument,)*)| self($(_all.$position),*);
                Arc::new(Function(spread, PhantomData))
            }
        }

        impl<S, F, Work, T, E, $($argument),*> IntoTool<(S, fn($($argument),*))> for WithState<S, F>
        where
            S: Clone + Send + Sync + 'static,
            F: Fn(S, $($argument),*) -> Work + Send + Sync + 'static,
            Work: Future<Output = Result<T, E>> + Send,
            T: IntoOutput,
            E: Display + 'static,
            $($argument: DeserializeOwned + 'static,)*
        {
            fn into_tool(self) -> Arc<dyn Tool> {
                let Self(state, function) = self;
                let spread = move |_all: ($($argument,)*)| function(state.clone(), $(_all.$position),*);
                Arc::new(Function(spread, PhantomData))
            }
        }
    )*};
}

functions! {
    0: ()
    1: (0 A0)
    2: (0 A0, 1 A1)
    3: (0 A0, 1 A1, 2 A2)
    4: (0 A0, 1 A1, 2 A2, 3 A3)
    5: (0 A0, 1 A1, 2 A2, 3 A3, 4 A4)
    6: (0 A0, 1 A1, 2 A2, 3 A3, 4 A4, 5 A5)
    7: (0 A0, 1 A1, 2 A2, 3 A3, 4 A4, 5 A5, 6 A6)
    8: (0 A0, 1 A1, 2 A2, 3 A3, 4 A4, 5 A5, 6 A6, 7 A7)
}
