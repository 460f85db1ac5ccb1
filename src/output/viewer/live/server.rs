//! The loopback server of a live page. One thread serves every connection, and waits for none.

use std::convert::Infallible;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::oneshot;

use super::feed::Feed;
use super::site::Site;
use crate::error::{Error, Result};

/// This many connections may wait to be accepted. The system may allow fewer.
const BACKLOG: u32 = 4096;
/// Accepting fails while the process has no file descriptor to spare, and is tried again after this.
const ACCEPT_RETRY: Duration = Duration::from_millis(20);

pub(super) struct Server {
    pub url: String,
    /// Dropping the sender ends the thread.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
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
        let socket = TcpSocket::new_v4()?;
        // On Unix this frees the port from its closed connections. On Windows it would share it.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind((Ipv4Addr::LOCALHOST, port).into())?;
        let site = Site::new(socket.local_addr()?.port(), feed)?;
        let url = site.url();

        // The runtime lives on its thread alone, because a host's async code may not drop one.
        let (report, started) = std::sync::mpsc::channel();
        let (stop, stopped) = oneshot::channel();
        let thread = thread::Builder::new().name("live page".into()).spawn(move || {
            let run = || {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                runtime.block_on(async {
                    tokio::spawn(accept(socket.listen(BACKLOG)?, Arc::new(site)));
                    let _ = report.send(Ok(()));
                    let _ = stopped.await;
                    Ok(())
                })
            };
            if let Err(error) = run() {
                let _ = report.send(io::Result::Err(error));
            }
        })?;
        started.recv().map_err(io::Error::other)??;
        Ok(Self { url, running: Some((stop, thread)) })
    }
}

impl Drop for Server {
    /// Returns once the port and every connection are closed.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            // A panic on that thread has been reported already.
            let _ = thread.join();
        }
    }
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(serve(stream, Arc::clone(&site)))),
            Err(_) => tokio::time::sleep(ACCEPT_RETRY).await,
        }
    }
}

async fn serve(stream: TcpStream, site: Arc<Site>) {
    let has_sent_end = AtomicBool::new(false);
    let service = service_fn(|request| {
        let (response, is_end) = site.answer(&request);
        has_sent_end.fetch_or(is_end, Ordering::Relaxed);
        std::future::ready(Ok::<_, Infallible>(response))
    });
    // Replies are small and frequent, so none should wait for more to send.
    let _ = stream.set_nodelay(true);
    // The timer lets hyper close a connection that never sends a request.
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .half_close(true)
        .serve_connection(TokioIo::new(stream), service);
    // A browser that has gone away is no concern of the run's.
    if connection.await.is_ok() && has_sent_end.load(Ordering::Relaxed) {
        site.feed.confirm_end();
    }
}
