//! The loopback server of a live page, and whom it answers.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Cursor};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread;

use tiny_http::{Header, Method, Request, Response};

use super::feed::{Feed, Status};
use crate::error::{Error, Result};

/// Each reply has a thread, so that a browser that does not read holds up no other.
const MOST_REPLIES: usize = 64;
/// `tiny_http` allocates whatever length a request claims for its body when it drops the request.
const LONGEST_BODY: usize = 1 << 20;

const HEADERS: [(&str, &str); 5] = [
    ("Cache-Control", "no-store"),
    ("Content-Security-Policy", "frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("Referrer-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
];

pub(super) struct Server {
    pub url: String,
    http: Arc<tiny_http::Server>,
}

impl Server {
    pub fn start(port: u16, feed: Arc<Feed>) -> Result<Self> {
        Self::listen(port, feed).map_err(|error| {
            Error::from(error)
                .within(format!("cannot serve the live page on 127.0.0.1:{port}"))
                .with_help("choose another port, or 0 for any that is free")
        })
    }

    fn listen(port: u16, feed: Arc<Feed>) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
        let site = Site { port: listener.local_addr()?.port(), token: token(), feed };
        let url = format!("http://127.0.0.1:{}/{}/", site.port, site.token);
        let http = tiny_http::Server::from_listener(listener, None).map_err(io::Error::other)?;
        let http = Arc::new(http);
        let requests = Arc::clone(&http);
        thread::Builder::new().name("live page".into()).spawn(move || serve(&requests, site))?;
        Ok(Self { url, http })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

/// 128 bits of a hash whose key the standard library draws from the operating system.
fn token() -> String {
    let secret = RandomState::new();
    format!("{:016x}{:016x}", secret.hash_one(0), secret.hash_one(1))
}

fn serve(http: &tiny_http::Server, site: Site) {
    let site = Arc::new(site);
    for request in http.incoming_requests() {
        if request.body_length().is_some_and(|length| length > LONGEST_BODY) {
            std::mem::forget(request);
        } else if Arc::strong_count(&site) <= MOST_REPLIES {
            let site = Arc::clone(&site);
            // A request that gets no thread is dropped, which answers it with an error.
            let _ = thread::Builder::new().spawn(move || site.answer(request));
        }
    }
}

struct Site {
    port: u16,
    token: String,
    feed: Arc<Feed>,
}

impl Site {
    fn answer(&self, request: Request) {
        let mut is_end = false;
        let press = |status| {
            self.feed.request(status);
            text(200, "done")
        };
        let response = match (request.method(), self.admit(&request)) {
            (_, None) => text(403, "open the address that the simulation gave"),
            (Method::Get, Some("")) => {
                let page = self.feed.lock().page.clone();
                match page {
                    Some(page) => reply(200, "text/html; charset=utf-8", page.as_bytes().into()),
                    None => text(503, "the run has not started; reload in a moment"),
                }
            }
            (Method::Post, Some("pause")) => press(Status::Paused),
            (Method::Post, Some("resume")) => press(Status::Running),
            (Method::Post, Some("stop")) => press(Status::Stopped),
            (method, Some(path)) => match path.strip_prefix("frames/").map(str::parse) {
                Some(Ok(first)) if *method == Method::Get => {
                    let bytes;
                    (bytes, is_end) = self.feed.since(first);
                    reply(200, "application/octet-stream", bytes)
                }
                _ => text(404, "there is no such page"),
            },
        };
        // A browser that has gone away is no concern of the run's.
        if request.respond(response).is_ok() && is_end {
            self.feed.confirm_end();
        }
    }

    /// The path after the token, if the request may be answered.
    fn admit<'a>(&self, request: &'a Request) -> Option<&'a str> {
        let header = |name| {
            let found = request.headers().iter().find(|header| header.field.equiv(name));
            found.map(|header| header.value.as_str())
        };
        // A site that points its own name at 127.0.0.1 still sends that name.
        let host = header("Host")?;
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let is_ours = matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.port);
        let is_same_origin =
            header("Origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
        let (token, path) = request.url().strip_prefix('/')?.split_once('/')?;
        (is_ours && is_same_origin && is_same_secret(token, &self.token)).then_some(path)
    }
}

/// Takes as long wherever the two differ.
fn is_same_secret(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b)) == 0
}

fn text(status: u16, message: &str) -> Response<Cursor<Vec<u8>>> {
    reply(status, "text/plain; charset=utf-8", message.into())
}

fn reply(status: u16, content_type: &str, body: Vec<u8>) -> Response<Cursor<Vec<u8>>> {
    let headers = HEADERS.into_iter().chain([("Content-Type", content_type)]);
    let headers = headers.filter_map(|(name, value)| Header::from_bytes(name, value).ok());
    headers.fold(Response::from_data(body).with_status_code(status), Response::with_header)
}
