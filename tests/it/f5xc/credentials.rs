//! Every way to sign in, with real client-certificate TLS, and what broken credentials affect.

use base64::{Engine, prelude::BASE64_STANDARD};
use unmoor::sandbox::Encryption;

use super::*;

const LIST: &str = "list service-policies";

/// With no variables for F5, and a certificate and its key in the folder.
fn signed_out() -> (Rig, String) {
    let mut rig = shop(|_| {});
    rig.unset("F5XC_API_URL");
    rig.unset("F5XC_API_TOKEN");
    rig.write("cert.pem", rig.sandbox.client_certificate.chain_pem());
    rig.write(
        "key.pem",
        format!("\u{feff}{}", rig.sandbox.client_certificate.key_pem().replace('\n', "\r\n")),
    );
    let url = format!("https://{}/api", rig.sandbox.host());
    (rig, url)
}

#[track_caller]
fn assert_signs_in_by_certificate(rig: &Rig) {
    rig.run(LIST).exits(0).says(OLD);
    assert!(
        rig.sandbox
            .requests()
            .iter()
            .all(|it| it.has_client_certificate && it.header("authorization").is_none())
    );
}

#[test]
fn a_bundle_signs_in_with_any_encryption_from_a_file_or_a_variable() {
    let (mut rig, url) = signed_out();
    rig.set("VOLT_API_URL", url);
    rig.set("VOLT_API_P12_FILE", "api.p12");
    let bundles = [Encryption::Aes, Encryption::TripleDes, Encryption::Rc2]
        .map(|encryption| rig.sandbox.client_certificate.p12(" pass word ", encryption).unwrap());
    rig.write("api.p12", &bundles[0]);
    rig.run(LIST).exits(1).says("set VES_P12_PASSWORD");
    rig.set("VES_P12_PASSWORD", "mistyped");
    rig.run(LIST).exits(1).says("the password is wrong").never_says("mistyped");
    rig.set("VES_P12_PASSWORD", " pass word ");
    for bundle in &bundles {
        rig.write("api.p12", bundle);
        assert_signs_in_by_certificate(&rig);
    }
    rig.unset("VOLT_API_P12_FILE");
    rig.set("VES_P12_CONTENT", BASE64_STANDARD.encode(&bundles[0]));
    assert_signs_in_by_certificate(&rig);
}

#[test]
fn a_certificate_and_key_sign_in_and_a_private_ca_is_trusted() {
    let (mut rig, url) = signed_out();
    rig.set("F5XC_API_URL", url);
    rig.set("F5XC_CERT", "cert.pem");
    rig.run(LIST).exits(1).says("give both");
    rig.set("VOLT_API_KEY", "key.pem");
    rig.unset("SSL_CERT_FILE");
    rig.set("VOLT_API_CA_CERT", "ca.pem");
    assert_signs_in_by_certificate(&rig);

    let other = Rig::with(|_| {});
    rig.write("key.pem", other.sandbox.client_certificate.key_pem());
    rig.run(LIST).exits(1).says("no certificate belongs to the private key");
    rig.write("cert.pem", other.sandbox.client_certificate.chain_pem());
    let before = rig.sandbox.requests().len();
    rig.run(LIST).exits(5);
    assert_eq!(rig.sandbox.requests().len(), before);
}

#[test]
fn vesconfig_serves_where_the_variables_do_not_and_the_profile_beats_both() {
    let (mut rig, url) = signed_out();
    rig.write("home/api.p12", rig.sandbox.client_certificate.p12("pw", Encryption::Rc2).unwrap());
    rig.set("VES_P12_PASSWORD", "pw");
    for urls in [url.clone(), format!("\r\n  - {url}")] {
        rig.write(
            "home/.vesconfig",
            format!("\u{feff}server-urls: {urls}\r\np12-bundle: ~/api.p12 \r\n"),
        );
        assert_signs_in_by_certificate(&rig);
    }
    rig.write("home/.vesconfig", "server-urls: a\np12-bundle: [PLANTED\n");
    rig.run(LIST).exits(1).says(".vesconfig").never_says("PLANTED");
    rig.set("F5XC_API_URL", "not a tenant");
    rig.set("F5XC_API_TOKEN", "another-tenants");
    rig.profile(&format!("f5xc = {{ url = '{url}', cert = 'cert.pem', key = 'key.pem' }}"));
    assert_signs_in_by_certificate(&rig);
}

#[test]
fn a_wrong_token_and_two_tenants_are_explained() {
    let mut rig = shop(|_| {});
    rig.run("doctor").exits(0).says("example-outfitters").says("service policies of 3 namespaces");
    rig.set("F5XC_API_TOKEN", "PLANTED");
    rig.run(&format!("show {OLD}"))
        .exits(1)
        .says("API token from the environment is not accepted")
        .never_says("PLANTED");
    rig.set(
        "VOLT_API_URL",
        format!("https://{}/api", rig.sandbox.host().replace("127.0.0.1", "localhost")),
    );
    rig.run(LIST).exits(1).says("different tenants");
}

#[test]
fn broken_credentials_fail_only_what_needs_them() {
    let mut rig = shop(|_| {});
    rig.run(&format!("{LIST} --section typo")).exits(0);
    rig.run("list activations --section typo").exits(1).says("typo");
    let found = rig.run("findings --section typo --json").exits(5).json();
    assert_eq!(each(&found["gaps"], "id"), ["gap:failed:akamai"]);
    rig.run(&format!("delete {OLD} --detach --section typo --out plan.json")).exits(0);

    rig.unset("F5XC_API_TOKEN");
    rig.run("list edgeworkers").exits(0);
    for line in [LIST, &format!("apply plan.json {GO}"), "doctor"] {
        rig.run(line).exits(1).says("set F5XC_API_TOKEN");
    }
    rig.assert_untouched();
}

#[test]
fn each_source_is_known_by_its_vendor() {
    use unmoor::model::{Access, Link};
    let rig = Rig::with(|_| {});
    for connection in rig.app(<_>::default()).connections() {
        let Link::On(vendor) = &connection.link else { continue };
        for provider in vendor.providers(Access::View) {
            assert_eq!(unmoor::providers::vendor_of(provider.source()), connection.vendor);
        }
    }
}

#[test]
fn the_demo_never_reaches_the_tenant_in_the_environment() {
    let rig = shop(|_| {});
    rig.run("demo list service-policies").exits(0).says("block-sanctioned");
    assert_eq!(rig.sandbox.requests().len(), 0);
}

#[test]
fn the_variables_of_f5_s_newer_provider_are_read() {
    let (mut rig, url) = signed_out();
    rig.set("F5XCProvider_URL", url);
    rig.set("F5XCProvider_API_CERT", "cert.pem");
    rig.set("F5XCProvider_API_KEY", "key.pem");
    rig.unset("SSL_CERT_FILE");
    rig.set("F5XCProvider_API_CA_CERT", "ca.pem");
    assert_signs_in_by_certificate(&rig);
    rig.set("F5XCProvider_API_TOKEN", tenant(&rig, |tenant| tenant.token.clone()));
    rig.run(LIST).exits(0);
    assert!(rig.sandbox.requests().pop().unwrap().header("authorization").is_some());
    rig.set("VOLT_API_URL", "https://other.example.com");
    rig.run(LIST).exits(1).says("VOLT_API_URL and F5XCProvider_URL name different tenants");
}
