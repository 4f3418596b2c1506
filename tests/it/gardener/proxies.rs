//! Whatever proxy settings kubectl takes.

use std::{
    io::{BufRead, BufReader, Read, Write, copy},
    net::{TcpListener, TcpStream},
    sync::mpsc::{self, Receiver},
    thread,
};

use serde_json::{Value, json};

use super::Project;
use crate::harness::Rig;

fn with_cluster(settings: &Value) -> Rig {
    let project = Project::in_sandbox();
    project.add("web", json!({}));
    let rig = project.rig;
    let mut config: Value =
        serde_json::from_slice(&std::fs::read(rig.path("kubeconfig")).unwrap()).unwrap();
    unmoor::sandbox::gardener::merge(&mut config["clusters"][0]["cluster"], settings);
    rig.write("kubeconfig", config.to_string());
    rig
}

/// A garden on standby is not contacted, and `doctor` says how it would be.
#[test]
fn no_proxy_exempts_what_it_does_for_kubectl() {
    for (server, no_proxy, is_proxied) in [
        ("api.corp.example", "corp.example", false),
        ("corp.example", " ,other.example, CORP.example", false),
        ("api.corp.example", ".corp.example", false),
        ("api.corp.example", "*.corp.example", false),
        ("corp.example", ".corp.example", true),
        ("api.notcorp.example", "corp.example", true),
        ("api.corp.example", "corp.example:443", false),
        ("api.corp.example:6443", "corp.example:443", true),
        ("api.corp.example", ",", true),
        ("api.corp.example", "*", false),
        ("192.0.2.7", "192.0.2.0/24", false),
        ("192.0.2.7", "192.0.2.8,198.51.100.0/24,::/0,x/y", true),
        ("[2001:db8::1]", "2001:db8::1", false),
        ("[2001:db8::1]", "[2001:db8::1]:443", false),
    ] {
        let mut rig = with_cluster(&json!({ "server": format!("https://{server}") }));
        rig.variables.retain(|(name, _)| ["HOME", "KUBECONFIG"].contains(&name.as_str()));
        rig.set("https_proxy", "me:s3cret@proxy.example:3128");
        rig.set("NO_PROXY", no_proxy);
        let ran = rig.run("doctor");
        ran.says("context admin").never_says("s3cret");
        let says_so = ran.stdout.contains("through proxy.example:3128");
        assert_eq!(says_so, is_proxied, "{server} with {no_proxy}: {ran}");
    }
}

fn greet_as_socks(client: &mut TcpStream) -> String {
    client.read_exact(&mut [0; 3]).unwrap();
    client.write_all(&[5, 0]).unwrap();
    client.read_exact(&mut [0; 10]).unwrap();
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
    String::new()
}

fn greet_as_http(client: &mut TcpStream) -> String {
    let lines = BufReader::new(&*client).lines().map(Result::unwrap);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").unwrap();
    head.join("\n")
}

/// Leads one connection to the sandbox, whatever it asks for, and gives what the greeting heard.
fn relay(
    listener: TcpListener,
    rig: &Rig,
    greet: fn(&mut TcpStream) -> String,
) -> Receiver<String> {
    let (server, (sender, heard)) = (rig.sandbox.host(), mpsc::channel());
    thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        sender.send(greet(&mut client)).ok();
        let server = TcpStream::connect(server).unwrap();
        let (mut back, mut to) = (server.try_clone().unwrap(), client.try_clone().unwrap());
        thread::spawn(move || copy(&mut back, &mut to));
        copy(&mut client, &mut &server).ok();
    });
    heard
}

#[test]
fn a_socks_proxy_in_the_kubeconfig_is_used_whatever_no_proxy_says() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5://{}", listener.local_addr().unwrap());
    let mut rig = with_cluster(&json!({ "proxy-url": url }));
    rig.set("NO_PROXY", "*");
    let heard = relay(listener, &rig, greet_as_socks);
    rig.run("show shoot/garden-shop/web").exits(0).says("web");
    heard.try_recv().unwrap();
}

#[test]
fn an_http_proxy_gets_its_password_and_never_the_token() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://me:s3cret@{}", listener.local_addr().unwrap());
    let rig = with_cluster(&json!({ "proxy-url": url }));
    let heard = relay(listener, &rig, greet_as_http);
    rig.run("show shoot/garden-shop/web").exits(0).says("web").never_says("s3cret");
    let head = heard.try_recv().unwrap();
    assert!(head.starts_with(&format!("CONNECT {} ", rig.sandbox.host())), "{head}");
    assert!(head.contains("Basic bWU6czNjcmV0") && !head.contains("Bearer"), "{head}");
}
