//! Calls of tools, whether a `use` or a model makes them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axon_core::eval::Violation;
use axon_core::ir::{self, Standing, ToolId, TypeId};
use axon_core::value::{Value, duration_text};
use futures_util::future::BoxFuture;
use tracing::Instrument;

use super::Run;
use super::placeholder::stub;
use super::site::Site;
use super::step::Step;
use crate::check::arguments::size;
use crate::error::summarise;
use crate::model::ModelRequest;
use crate::tools::{
    Arguments, Fault, Implementation, Invocation, Signature, Tool, ToolError, ToolInfo,
};
use crate::trace::Event;
use crate::{Error, ErrorKind, Failure};

/// For a tool whose declaration and implementation are both silent.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// A declared tool, with what answers its calls in this run.
pub(super) struct BoundTool {
    pub signature: Signature,
    answerer: Answerer,
}

enum Answerer {
    Real { tool: Arc<dyn Tool>, timeout: Duration },
    Stub { why: String, has_warned: AtomicBool },
}

impl BoundTool {
    pub async fn new(run: &Run, declared: &ir::Tool) -> Result<Self, Error> {
        let found = match run.is_preview() {
            true => Ok(Implementation::Stub(String::new())),
            false => run.settings().tools.bind(declared).await,
        };
        let (answerer, info) = match found.map_err(|why| why.into_error(&declared.name))? {
            Implementation::Real(tool, info) => {
                let timeout = declared.timeout.map(Duration::from_millis).or(info.timeout);
                (Answerer::Real { tool, timeout: timeout.unwrap_or(DEFAULT_TIMEOUT) }, info)
            }
            Implementation::Stub(why) => {
                (Answerer::Stub { why, has_warned: false.into() }, ToolInfo::default())
            }
        };
        Ok(Self { signature: Signature::new(run.module(), declared, &info), answerer })
    }

    pub fn is_stub(&self) -> bool {
        matches!(self.answerer, Answerer::Stub { .. })
    }
}

/// A tool's result, as a value.
pub(super) struct Made {
    pub value: Value,
    by_model: bool,
}

impl Step<'_> {
    /// The tool's result. If a model wrote that, `breaches` gets what the anchors reject in it.
    pub async fn use_tool(
        &self,
        call: &ir::Use,
        breaches: &mut Vec<Failure>,
    ) -> Result<Value, Error> {
        let run = self.site.run;
        let declared = &run.ir()[call.tool];
        let values = self.values_of(&call.args).await?;
        let outcome = async {
            let arguments = run.tool(call.tool).signature.of_use(declared, &values);
            let arguments = arguments.map_err(|why| ToolError::rejected(list(why)))?;
            self.site.call_tool(call.tool, &arguments, Some(self.node.ty)).await
        };
        let Made { value, by_model } =
            outcome.await.map_err(|why| why.into_error(&declared.name))?;
        if by_model {
            *breaches = self.rejections(&value, None).await?;
        }
        let value = tainted(value, self.node.standing);
        run.record(|record| record.recorder.keep_sources(&value));
        Ok(value)
    }
}

impl Site<'_> {
    /// A tool's result as a value of this type or, with none, as text.
    pub async fn call_tool(
        &self,
        id: ToolId,
        arguments: &Arguments,
        ty: Option<TypeId>,
    ) -> Result<Made, ToolError> {
        let (declared, answerer) = (&self.run.ir()[id], &self.run.tool(id).answerer);
        let name = &*declared.name;
        self.event(|| Event::ToolCall { tool: name.into(), arguments: arguments.clone().into() });
        let started = Instant::now();
        let outcome = match answerer {
            Answerer::Real { tool, timeout } => {
                let span = tracing::info_span!(
                    "execute_tool",
                    otel.name = format!("execute_tool {name}"),
                    gen_ai.operation.name = "execute_tool",
                    gen_ai.tool.name = name,
                );
                self.call_for_real(&**tool, declared, arguments, *timeout, ty)
                    .instrument(span)
                    .await
            }
            Answerer::Stub { why, has_warned } => {
                if !has_warned.swap(true, Ordering::Relaxed) {
                    self.warn(format!("a stub stands in for the tool {name}: {why}"));
                }
                Ok(Made { value: stub(self.run.ir(), name, ty), by_model: false })
            }
        };
        self.event(|| Event::ToolResult {
            tool: name.into(),
            duration_ms: started.elapsed().as_secs_f64() * 1e3,
            result: outcome.as_ref().map(|made| made.value.to_json()).unwrap_or_default(),
            error: outcome.as_ref().err().map(ToString::to_string),
            stub: self.run.tool(id).is_stub(),
        });
        outcome
    }

    async fn call_for_real(
        &self,
        tool: &dyn Tool,
        declaration: &ir::Tool,
        arguments: &Arguments,
        timeout: Duration,
        ty: Option<TypeId>,
    ) -> Result<Made, ToolError> {
        let (settings, name) = (self.run.settings(), &*declaration.name);
        if !declaration.read_only {
            self.run.state().changes += 1;
            self.begin_effect(name, arguments).await.map_err(ToolError::of_run)?;
        }
        let ask = |messages| -> BoxFuture<'_, _> {
            let request = ModelRequest { messages, ..self.request() };
            Box::pin(async move { Ok(self.call_model(&request).await?.content) })
        };
        let call = Invocation { declaration, arguments, session: &settings.session, ask: &ask };
        let outcome = tokio::time::timeout(timeout, tool.call(call)).await.map_err(|_| {
            let message = format!("it passed its timeout of {}", duration_text(timeout));
            ToolError::fatal(ErrorKind::Timeout, message)
        })?;
        if !declaration.read_only && outcome.as_ref().is_err_and(|why| why.fault == Fault::Rejected)
        {
            self.retract_effect().await.map_err(ToolError::of_run)?;
        }
        let mut output = outcome?;
        output.warnings.drain(..).for_each(|warning| self.warn(format!("tool {name}: {warning}")));

        let unfit = |ty: TypeId, why: String| {
            let message = format!("its result is no `{}`: {why}", self.run.ir()[ty].name);
            ToolError::fatal(ErrorKind::Validation, message)
        };
        let value = match ty {
            Some(ty) => output
                .to_value(self.run.module(), declaration, ty)
                .map_err(|why| unfit(ty, list(why)))?,
            None => output.to_text(name).into(),
        };
        let (size, limit) = (size(&value), settings.limits.input_bytes);
        if size > limit {
            let message =
                format!("it ran, but its result has {size} bytes, and the limit is {limit}");
            return Err(ToolError::botched(message));
        }
        if let Some(ty) = ty {
            let failures = self.check_type(&value, ty).await.map_err(ToolError::of_run)?;
            if !failures.is_empty() {
                return Err(unfit(ty, summarise(&failures)));
            }
        }
        Ok(Made { value, by_model: output.by_model })
    }
}

pub(super) fn list(violations: Vec<Violation>) -> String {
    summarise(&violations.into_iter().map(Failure::from).collect::<Vec<_>>())
}

/// The value with no text in it of a better standing than this.
fn tainted(value: Value, standing: Standing) -> Value {
    let inner = |part: &Value| tainted(part.clone(), standing);
    match value {
        _ if standing == Standing::Plain => value,
        Value::Text(text) => text.tainted(standing).into(),
        Value::Extern(json, own) => Value::Extern(json, own.max(standing)),
        Value::List(items) => Value::List(items.iter().map(inner).collect()),
        Value::Record(fields) => {
            Value::Record(fields.iter().map(|(name, field)| (name.clone(), inner(field))).collect())
        }
        _ => value,
    }
}
