
const SWITCH_KEY: Exception =
    ("this copy leaves out the account switch key, which the gateway takes on every call", |spec| {
        let key = json!({"in": "query", "name": "accountSwitchKey", "schema": {"type": "string"}});
        for path in spec.document["paths"].as_object_mut().unwrap().values_mut() {
            let shared = path.as_object_mut().unwrap().entry("parameters").or_insert(json!([]));
            shared.as_array_mut().unwrap().push(key.clone());
        }
    });
