//! Reads a request's body within the limits on size, time and bytes in flight.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use bytesize::ByteSize;
use http_body_util::BodyExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::metrics::Refusal;

/// Bodies up to this size never wait for large ones. The limit on connections bounds their total.
const SMALL: usize = 64 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);
const WAIT_FOR_ROOM: Duration = Duration::from_secs(2);
/// How long a refused body may take to show its uid.
const WAIT_FOR_START: Duration = Duration::from_millis(250);
const START: usize = 512;

pub struct Bodies {
    max_size: usize,
    /// In KiB.
    room: Semaphore,
}

pub struct Received<'a> {
    pub bytes: Bytes,
    _room: Option<SemaphorePermit<'a>>,
}

pub struct Refused {
    pub reason: Refusal,
    pub status: StatusCode,
    pub message: String,
    /// The first bytes, which may hold the uid.
    pub start: Vec<u8>,
}

impl Bodies {
    pub fn new(max_size: usize, max_in_flight: usize) -> Bodies {
        Bodies { max_size, room: Semaphore::new(max_in_flight.div_ceil(1024)) }
    }

    pub async fn read(&self, mut body: Body) -> Result<Received<'_>, Refused> {
        let mut bytes = Vec::new();
        let reason = match timeout(BODY_TIMEOUT, self.fill(&mut body, &mut bytes)).await {
            Ok(Ok(received)) => return Ok(received),
            Ok(Err(reason)) => reason,
            Err(_) => Refusal::BodyTimeout,
        };
        let (status, message) = match reason {
            Refusal::BodySize => {
                let limit = ByteSize::b(self.max_size as u64).display().iec();
                (
                    StatusCode::PAYLOAD_TOO_LARGE,
                    format!("the body is larger than the limit of {limit} (--max-body-size)"),
                )
            }
            Refusal::InFlight => {
                (StatusCode::TOO_MANY_REQUESTS, "too many large bodies are in flight (--max-in-flight); retry".into())
            }
            Refusal::BodyTimeout => {
                (StatusCode::REQUEST_TIMEOUT, format!("the body did not arrive within {BODY_TIMEOUT:?}"))
            }
            _ => (StatusCode::BAD_REQUEST, "the body was cut short or badly framed".into()),
        };
        bytes.truncate(START);
        bytes.shrink_to_fit();
        if matches!(reason, Refusal::BodySize | Refusal::InFlight) {
            let _ = timeout(WAIT_FOR_START, read_start(&mut body, &mut bytes)).await;
            // Closing on a client that is still sending would reset the connection, and lose our answer.
            tokio::spawn(timeout(BODY_TIMEOUT, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
        Err(Refused { reason, status, message, start: bytes })
    }

    async fn fill(&self, body: &mut Body, bytes: &mut Vec<u8>) -> Result<Received<'_>, Refusal> {
        let declared = body.size_hint().exact().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        let mut room = None;
        if let Some(length) = declared {
            room = self.make_room(length, length, bytes).await?;
        }
        while let Some(frame) = body.frame().await {
            let Ok(data) = frame.map_err(|_| Refusal::Malformed)?.into_data() else { continue };
            if declared == Some(data.len()) {
                return Ok(Received { bytes: data, _room: room });
            }
            let length = bytes.len() + data.len();
            // With no declared length, it may grow to the limit.
            if declared.is_none() && (room.is_none() || length > self.max_size) {
                room = self.make_room(length, self.max_size, bytes).await?;
            }
            bytes.extend_from_slice(&data);
        }
        Ok(Received { bytes: std::mem::take(bytes).into(), _room: room })
    }

    /// Takes the whole of `most` at once: bodies that each hold a part would starve one another.
    async fn make_room(
        &self,
        length: usize,
        most: usize,
        bytes: &mut Vec<u8>,
    ) -> Result<Option<SemaphorePermit<'_>>, Refusal> {
        if length > self.max_size {
            return Err(Refusal::BodySize);
        }
        if length <= SMALL {
            return Ok(None);
        }
        let permit = timeout(WAIT_FOR_ROOM, self.room.acquire_many(most.div_ceil(1024) as u32)).await;
        let permit = permit.ok().and_then(Result::ok).ok_or(Refusal::InFlight)?;
        bytes.reserve_exact(most - bytes.len());
        Ok(Some(permit))
    }
}

async fn read_start(body: &mut Body, start: &mut Vec<u8>) {
    while start.len() < START
        && let Some(Ok(frame)) = body.frame().await
    {
        start.extend(frame.data_ref().into_iter().flatten().take(START));
    }
}
