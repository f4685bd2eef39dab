//! Just enough HTTP/1.1 for git and the API client: one request a connection.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};

use serde_json::{Value, json};

#[derive(Clone)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn read(stream: impl Read) -> io::Result<Self> {
        let mut stream = BufReader::new(stream);
        let first = line(&mut stream)?;
        let [method, target, _] = first.split(' ').collect::<Vec<_>>()[..] else {
            return Err(io::ErrorKind::InvalidData.into());
        };
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let (mut headers, mut body) = (HashMap::<_, String>::new(), Vec::new());
        while let Some((name, value)) = line(&mut stream)?.split_once(": ") {
            headers.insert(name.to_lowercase(), value.into());
        }
        if let Some(length) = headers.get("content-length") {
            stream
                .take(length.parse().unwrap())
                .read_to_end(&mut body)?;
        } else if headers.contains_key("transfer-encoding") {
            loop {
                let length = u64::from_str_radix(&line(&mut stream)?, 16).unwrap();
                (&mut stream).take(length).read_to_end(&mut body)?;
                line(&mut stream)?;
                if length == 0 {
                    break;
                }
            }
        }
        Ok(Self {
            method: method.into(),
            path: path.into(),
            query: query.into(),
            headers,
            body,
        })
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    pub fn is_git(&self) -> bool {
        self.path.contains(".git/")
    }

    pub fn is_graphql(&self) -> bool {
        self.path.ends_with("/graphql")
    }
}

fn line(stream: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    stream.read_line(&mut line).map(|_| line.trim_end().into())
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<String>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn json(status: u16, body: &Value) -> Self {
        Self {
            status,
            headers: vec!["Content-Type: application/json".into()],
            body: body.to_string().into(),
        }
    }

    pub fn refusal(status: u16, message: &str) -> Self {
        Self::json(status, &json!({"message": message}))
    }

    pub fn with(mut self, header: &str) -> Self {
        self.headers.push(header.into());
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let status = self.status;
        let length = self.body.len();
        let headers = self.headers.join("\r\n");
        let head = format!(
            "HTTP/1.1 {status} Fake\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n\r\n"
        );
        [head.as_bytes(), &self.body].concat()
    }
}
