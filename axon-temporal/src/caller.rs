//! Starts workflows, and waits for them.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axon_runtime::remote::Remote;
use axon_runtime::{Error, ErrorKind};
use futures_util::future::BoxFuture;
use serde_json::Value as Json;
use temporalio_client::errors::{WorkflowGetResultError, WorkflowStartError};
use temporalio_client::tonic::{Code, IntoRequest};
use temporalio_client::{NamespacedClient, WorkflowIdReusePolicy, WorkflowStartOptions};
use temporalio_common::error::IncomingError;
use temporalio_common::protos::temporal::api::enums::v1::TaskQueueType;
use temporalio_common::protos::temporal::api::taskqueue::v1::TaskQueue;
use temporalio_common::protos::temporal::api::workflowservice::v1::DescribeTaskQueueRequest;

use crate::workflow::{AxonFlow, Ending};
use crate::{Temporal, queue_of};

/// How long a caller that is giving up waits to tell Temporal so.
const FAREWELL: Duration = Duration::from_secs(3);

pub struct Caller {
    temporal: Temporal,
    /// The task queues on which a worker has been seen.
    served: Mutex<HashSet<String>>,
}

impl Caller {
    pub fn new(temporal: Temporal) -> Self {
        Self { temporal, served: Mutex::default() }
    }

    fn served(&self) -> MutexGuard<'_, HashSet<String>> {
        self.served.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A workflow on a queue that nobody serves would wait for ever, without a word.
    async fn find_worker(&self, queue: &str) -> Result<(), Error> {
        let (client, began) = (self.temporal.client().await?, Instant::now());
        while !self.served().contains(queue) {
            let request = DescribeTaskQueueRequest {
                namespace: client.namespace(),
                task_queue: Some(TaskQueue { name: queue.into(), ..TaskQueue::default() }),
                task_queue_type: TaskQueueType::Activity.into(),
                ..DescribeTaskQueueRequest::default()
            };
            let found = client
                .connection()
                .workflow_service()
                .describe_task_queue(request.into_request())
                .await;
            if !found.map_err(|why| self.temporal.fault(&why))?.get_ref().pollers.is_empty() {
                self.served().insert(queue.into());
            } else if began.elapsed() < self.temporal.patience {
                tokio::time::sleep(Duration::from_millis(500)).await;
            } else {
                let message = format!(
                    "no worker serves this version of the program, on the task queue {queue}; \
                     start one with `axon worker` or `Temporal::serve`"
                );
                return Err(Error::new(ErrorKind::Setup, message));
            }
        }
        Ok(())
    }

    async fn ending(&self, id: &str) -> Ending {
        let handle = self.temporal.client().await?.get_workflow_handle::<AxonFlow>(id);
        loop {
            let error = match handle.get_result(Default::default()).await {
                Ok(ending) => return ending,
                Err(error) => error,
            };
            match &error {
                WorkflowGetResultError::Failed(failure)
                    if let IncomingError::Application(failure) = &**failure
                        && let Ok(Some(ending)) = failure.details::<Ending>() =>
                {
                    return ending;
                }
                // One long poll has ended, and the workflow has not.
                WorkflowGetResultError::Rpc(status) if status.code() == Code::DeadlineExceeded => {}
                WorkflowGetResultError::Rpc(_) => return Err(self.temporal.fault(&error)),
                _ => return Err(Error::new(ErrorKind::Stopped, format!("{id}: {error}"))),
            }
        }
    }
}

impl Remote for Caller {
    fn name(&self) -> &str {
        "Temporal"
    }

    fn start<'a>(
        &'a self,
        id: &'a str,
        program: &'a str,
        job: Json,
    ) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            let (job, queue) = (self.temporal.post.pack(job, "the arguments")?, queue_of(program));
            self.find_worker(&queue).await?;
            let options = WorkflowStartOptions::new(queue, id)
                .id_reuse_policy(WorkflowIdReusePolicy::RejectDuplicate)
                .build();
            match self.temporal.client().await?.start_workflow(AxonFlow::run, job, options).await {
                Ok(_) | Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(()),
                Err(why) => Err(self.temporal.fault(&why)),
            }
        })
    }

    fn outcome<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<Json, Error>> {
        Box::pin(async move { self.temporal.post.unpack(self.ending(id).await?) })
    }

    fn cancel(&self, id: String) -> BoxFuture<'static, ()> {
        let client = self.temporal.client.get().cloned();
        Box::pin(async move {
            let Some(client) = client else { return };
            let handle = client.get_workflow_handle::<AxonFlow>(id);
            _ = tokio::time::timeout(FAREWELL, handle.cancel(Default::default())).await;
        })
    }
}
