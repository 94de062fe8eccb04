//! The only code in Edda that opens a socket. It sends nothing but the name of the file it wants.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::path::Path;
use std::time::Duration;

use edda_core::{OrFixable, Progress, Result, fixable};
use reqwest::StatusCode;
use reqwest::blocking::Client;

use crate::catalog::{Entry, RemoteFile};
use crate::checksum::{Checksum, MEGABYTE};

const ATTEMPTS: u32 = 3;

/// Hugging Face, or the mirror that `HF_ENDPOINT` names.
pub fn hub() -> String {
    std::env::var("HF_ENDPOINT").map_or("https://huggingface.co".into(), |mirror| mirror.trim_end_matches('/').into())
}

/// Brings an entry's files into `folder`, going on from whatever an earlier try left there.
pub fn fetch(hub: &str, entry: &Entry, folder: &Path, progress: &Progress) -> Result<()> {
    let client = Client::builder().user_agent("edda").timeout(Duration::from_secs(300)).build()?;
    progress.begin(format!("Downloading {} (MB)", entry.name), (entry.download_bytes() / MEGABYTE) as usize);
    for file in &entry.files {
        let address = |route: &str| format!("{hub}/{}/{route}/{}/{}", entry.repository, entry.revision, file.name);
        let (sha256, bytes) = match &file.sha256 {
            Some(sha256) => (sha256.clone(), file.bytes),
            None => published_checksum(&client, &address("raw")).or_fixable(|cause| failure(entry, file, cause))?,
        };
        let path = folder.join(&file.name);
        let mut checksum = if path.exists() { Checksum::of(&path, progress)? } else { Checksum::default() };
        let mut attempt = 0;
        while checksum.bytes < bytes {
            attempt += 1;
            let outcome = resume(&client, &address("resolve"), &path, &mut checksum, progress)?;
            if attempt == ATTEMPTS && checksum.bytes < bytes {
                let cause = outcome.err().unwrap_or("the file ends early".into());
                return Err(fixable!("{}", failure(entry, file, &cause)));
            }
        }
        if checksum.sha256() != sha256 {
            fs::remove_file(&path)?;
            return Err(fixable!(
                "{} of {} does not match its checksum, and was deleted. Fetch the model again.",
                file.name,
                entry.name
            ));
        }
    }
    Ok(())
}

fn failure(entry: &Entry, file: &RemoteFile, cause: &dyn Display) -> String {
    format!(
        "Cannot download {} of {}: {cause}. Check the connection and the free disk space, then try again: \
         the download goes on where it stopped. Without a network, use `edda models add`.",
        file.name, entry.name
    )
}

/// The inner error is one that another attempt may get past.
fn resume(
    client: &Client,
    address: &str,
    path: &Path,
    checksum: &mut Checksum,
    progress: &Progress,
) -> Result<Result<(), String>> {
    let mut request = client.get(address);
    if checksum.bytes > 0 {
        request = request.header("Range", format!("bytes={}-", checksum.bytes));
    }
    let response = match request.send().and_then(|response| response.error_for_status()) {
        Ok(response) => response,
        Err(error) => return Ok(Err(error.to_string())),
    };
    if response.status() != StatusCode::PARTIAL_CONTENT {
        *checksum = Checksum::default();
    }
    // A write that failed halfway may have left more in the file than was hashed.
    let file = OpenOptions::new().create(true).write(true).truncate(false).open(path).and_then(|mut file| {
        file.set_len(checksum.bytes)?;
        std::io::Seek::seek(&mut file, std::io::SeekFrom::End(0))?;
        Ok(file)
    });
    let copied = match file {
        Ok(file) => checksum.copy(response, file, progress)?,
        Err(error) => Err(error),
    };
    Ok(copied.map_err(|error| error.to_string()))
}

/// The hub serves a large file's Git LFS pointer, which holds its checksum and size.
fn published_checksum(client: &Client, address: &str) -> Result<(String, u64)> {
    let pointer = client.get(address).send()?.error_for_status()?.text()?;
    let field = |prefix: &str| pointer.lines().find_map(|line| line.strip_prefix(prefix));
    let (sha256, size) =
        field("oid sha256:").zip(field("size ")).ok_or(fixable!("the hub publishes no checksum for it"))?;
    Ok((sha256.into(), size.parse()?))
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Write};
    use std::net::TcpListener;
    use std::sync::mpsc::{Receiver, channel};

    use sha2::{Digest, Sha256};

    use super::*;
    use crate::Kind;

    const BODY: &[u8] = b"0123456789abcdefghij";

    /// Serves `body`, hanging up after `chunk` bytes of it. Reports where each request started.
    fn hub(body: &'static [u8], chunk: usize) -> (String, Receiver<usize>) {
        let (listener, (starts, seen)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
        let address = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                if head[0].contains("/raw/") {
                    let pointer = format!("oid sha256:{}\nsize 20\n", hex::encode(Sha256::digest(BODY)));
                    write!(stream, "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{pointer}").unwrap();
                    continue;
                }
                let start =
                    head.iter().find_map(|line| line.strip_prefix("range: bytes=")?.trim_end_matches('-').parse().ok());
                let (status, start) = start.map_or((200, 0), |start| (206, start));
                let _ = starts.send(start);
                write!(
                    stream,
                    "HTTP/1.1 {status} OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
                    body.len() - start
                )
                .unwrap();
                stream.write_all(&body[start..body.len().min(start + chunk)]).unwrap();
            }
        });
        (address, seen)
    }

    fn get(hub: &str, folder: &Path, sha256: Option<String>) -> Result<()> {
        let files = vec![RemoteFile { name: "weights".into(), bytes: 20, sha256 }];
        let entry = Entry { kind: Kind::Llm, files, ..crate::catalog::entries()[0].clone() };
        fetch(hub, &entry, folder, &Progress::default())
    }

    #[test]
    fn a_broken_download_goes_on_where_it_stopped() {
        let (folder, (hub, starts)) = (tempfile::tempdir().unwrap(), hub(BODY, 6));
        let sha256 = Some(hex::encode(Sha256::digest(BODY)));
        assert!(get(&hub, folder.path(), sha256.clone()).unwrap_err().to_string().contains("where it stopped"));
        get(&hub, folder.path(), sha256).unwrap();
        assert_eq!(starts.try_iter().collect::<Vec<_>>(), [0, 6, 12, 18]);
        assert_eq!(fs::read(folder.path().join("weights")).unwrap(), BODY);
    }

    #[test]
    fn an_unpinned_file_is_held_to_the_hubs_checksum() {
        let folder = tempfile::tempdir().unwrap();
        let error = get(&hub(b"0123456789ABCDEFGHIJ", 99).0, folder.path(), None).unwrap_err();
        assert!(error.to_string().contains("checksum") && !folder.path().join("weights").exists());
        get(&hub(BODY, 99).0, folder.path(), None).unwrap();
    }
}
