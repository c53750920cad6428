//! The one activity, which performs any task of a walk.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axon_runtime::Error;
use axon_runtime::remote::Service;
use futures_util::future::{Either, select};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};

use crate::parcel::{Parcel, Post};

/// How often a worker says that it still has a task, and hears whether it is still wanted.
pub const HEARTBEAT: Duration = Duration::from_secs(2);

pub struct Steps {
    pub service: Service,
    pub post: Post,
}

#[activities]
impl Steps {
    /// A step that fails is an activity that succeeds, since the program has already decided what
    /// to retry. Temporal repeats only the task of a worker that was lost.
    #[activity(name = "AxonStep")]
    pub async fn perform(
        self: Arc<Self>,
        context: ActivityContext,
        task: Parcel,
    ) -> Result<Result<Parcel, Error>, ActivityError> {
        let work = async {
            let report = self.service.perform(self.post.unpack(task)?).await?;
            self.post.pack(report, "the step's result")
        };
        let unwanted = async {
            while tokio::time::timeout(HEARTBEAT, context.cancelled()).await.is_err() {
                _ = context.record_heartbeat(()).await;
            }
        };
        match select(Box::pin(work), pin!(unwanted)).await {
            Either::Left((report, _)) => Ok(report),
            Either::Right(_) => Err(ActivityError::cancelled()),
        }
    }
}
