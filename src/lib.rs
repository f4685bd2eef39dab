#![allow(dead_code)]
mod artifact; mod code; mod command; mod config; mod diagnostic; mod document; mod gate; mod history; mod id; mod lifecycle; mod limits; mod report; mod secret; mod signature; mod untrusted; mod words;
