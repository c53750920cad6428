//! Just enough HTTP/1.1. It is written out because faults need the socket itself.

use std::io;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::{Api, Request};

pub struct Connection {
    socket: TcpStream,
    unread: Vec<u8>,
}

impl Connection {
    pub fn new(socket: TcpStream) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        Ok(Self { socket, unread: Vec::new() })
    }

    pub async fn next_request(&mut self, api: Api) -> io::Result<Request> {
        loop {
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut head = httparse::Request::new(&mut headers);
            let parsed = head.parse(&self.unread).map_err(io::Error::other)?;
            let httparse::Status::Complete(start) = parsed else {
                self.read_more().await?;
                continue;
            };
            let headers = head.headers.iter().map(|header| {
                (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into_owned())
            });
            let mut request = Request {
                api,
                number: 0,
                path: head.path.unwrap_or_default().to_owned(),
                headers: headers.collect(),
                body: serde_json::Value::Null,
                size: 0,
            };
            let length = request.header("content-length").unwrap_or("0");
            request.size = length.parse().map_err(io::Error::other)?;
            let end = start + request.size;
            while self.unread.len() < end {
                self.read_more().await?;
            }
            request.body = serde_json::from_slice(&self.unread[start..end]).unwrap_or_default();
            self.unread = self.unread.split_off(end);
            return Ok(request);
        }
    }

    async fn read_more(&mut self) -> io::Result<()> {
        self.unread.reserve(8192);
        match self.socket.read_buf(&mut self.unread).await? {
            0 => Err(io::ErrorKind::UnexpectedEof.into()),
            _ => Ok(()),
        }
    }

    /// Waits, but fails as soon as the client leaves.
    pub async fn wait(&mut self, time: std::time::Duration) -> io::Result<()> {
        if time.is_zero() {
            return Ok(());
        }
        let left = async {
            while self.read_more().await.is_ok() {}
            Err(io::ErrorKind::ConnectionAborted.into())
        };
        tokio::time::timeout(time, left).await.unwrap_or(Ok(()))
    }

    pub async fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.socket.write_all(bytes).await
    }

    /// Makes the close that follows a reset.
    pub fn reset(&self) -> io::Result<()> {
        self.socket.set_zero_linger()
    }
}

/// A response, as the pieces in which it is written.
pub struct Response(pub Vec<Vec<u8>>);

impl Response {
    pub fn whole(status: u16, headers: &[(String, String)], body: &str) -> Self {
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let length = body.len();
        let text =
            format!("HTTP/1.1 {status} Mock\r\n{headers}content-length: {length}\r\n\r\n{body}");
        Self(vec![text.into_bytes()])
    }

    pub fn json(status: u16, mut headers: Vec<(String, String)>, body: &serde_json::Value) -> Self {
        headers.push(("content-type".into(), "application/json".into()));
        Self::whole(status, &headers, &body.to_string())
    }

    pub fn chunked(content_type: &str, chunks: impl Iterator<Item = String>) -> Self {
        let head = format!(
            "HTTP/1.1 200 OK\r\ncontent-type: {content_type}\r\ntransfer-encoding: chunked\r\n\r\n"
        );
        let chunks =
            chunks.chain([String::new()]).map(|chunk| format!("{:x}\r\n{chunk}\r\n", chunk.len()));
        Self([head].into_iter().chain(chunks).map(String::into_bytes).collect())
    }

    pub fn first_half(mut self) -> Self {
        match &mut self.0[..] {
            [whole] => whole.truncate(whole.len() * 3 / 4),
            pieces => {
                let half = pieces.len().div_ceil(2);
                self.0.truncate(half);
            }
        }
        self
    }
}
