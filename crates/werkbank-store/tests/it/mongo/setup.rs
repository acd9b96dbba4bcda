//! Connecting, and setting a database up.

use futures_util::future::{join_all, try_join_all};
use mongodb::bson::{Document, doc};
use werkbank_store::{
    testing::{Mongod, TestStore},
    *,
};

use super::{database, fires};
use crate::rows::*;

async fn refused(uri: String) -> String {
    refusal(open(&Location::Mongo(uri)).await)
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn a_server_that_is_no_replica_set_is_refused_with_the_commands_that_make_one() {
    let (standalone, waiting) = tokio::join!(Mongod::standalone(), Mongod::uninitiated(1));
    let hurried = "replicaSet=rs0&serverSelectionTimeoutMS=300";
    for uri in [standalone.uri("db"), format!("{}?{hurried}", standalone.uri("db"))] {
        let error = refused(uri).await;
        assert!(error.contains("mongod --replSet rs0") && error.contains("rs.initiate()"), "{error}");
    }
    let error = refused(format!("mongodb://{}/?{hurried}", waiting.address(0))).await;
    assert!(error.contains("has not been initiated") && error.contains("rs.initiate()"), "{error}");
}

#[tokio::test]
async fn a_missing_tls_file_is_named_as_the_cause() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let uri = |option| format!("mongodb://{}/?tls=true&{option}=missing.pem", listener.local_addr().unwrap());
    for (option, named) in [("tlsCAFile", "missing.pem"), ("tlsCertificateKeyFile", "tlsCertificateKeyFile")] {
        let error = refused(uri(option)).await;
        assert!(error.contains(named) && error.contains("No such file"), "{error}");
    }
}

#[tokio::test]
async fn no_error_or_description_shows_a_secret() {
    // Ours, and never answers.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    let uris = [
        format!("mongodb://user:s3cret@{host}/db?serverSelectionTimeoutMS=50"),
        format!("mongodb://user:s3cret@s3cret@{host}"),
        format!("mongodb://user:1/s3cret@{host}"),
        format!("mongodb://user:s3cret?s3cret@{host}"),
        format!("mongodb://user:s3cret%@{host}"),
        format!("mongodb://{host}/?maxStalenessSeconds=s3cret&s3cret=1"),
        format!("mongo://user:s3cret@{host}"),
    ];
    let shown = uris.map(|uri| async {
        let location = Location::Mongo(uri);
        format!("{location} {location:?} {:?}", open(&location).await.err().unwrap())
    });
    for shown in join_all(shown).await {
        assert!(!shown.contains("s3cret") && !shown.contains("user:"), "{shown}");
    }
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn servers_that_start_together_share_the_default_database() {
    let place = TestStore::mongo().await;
    let Location::Mongo(uri) = place.location() else { unreachable!() };
    let host = uri.rsplit_once('/').unwrap().0;
    // Neither option may weaken the store.
    let location = Location::Mongo(format!("{host}/?w=0&readPreference=secondary"));
    let servers = try_join_all((0..4).map(|_| open(&location))).await.unwrap();
    insert(&*servers[0], &[job("a", "j")]).await;
    assert_eq!(servers[3].lanes().await.unwrap(), [lane("a", &[])]);

    let named = Location::Mongo(format!("{host}/werkbank"));
    let meta = database(&named).await.collection::<Document>("meta");
    meta.update_one(doc! { "_id": "schema" }, doc! { "$set": { "version": 99 } }).await.unwrap();
    assert!(refusal(open(&named).await).contains("schema version 99"));
    assert!(
        refused(format!("{host}/?replicaSet=other&serverSelectionTimeoutMS=300")).await.contains("is named \"rs0\"")
    );
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn a_job_that_joins_a_lane_signals_every_server() {
    let place = TestStore::mongo().await;
    let (writer, listener) = (place.open().await, place.open().await);
    let mut signal = listener.lane_signal().unwrap();
    fires(&mut signal).await;
    let delayed = JobRow { lane: None, ..job("a", "delayed") };
    store_quietly(&*writer, &delayed).await;
    assert!(!signal.has_changed().unwrap(), "only lanes signal");
    for write in [job("a", "new").insert(), job("a", "delayed").replacing(&delayed)] {
        writer.commit(vec![write]).await.unwrap();
        fires(&mut signal).await;
    }
}

async fn store_quietly(store: &dyn Store, job: &JobRow) {
    store.commit(vec![job.insert(), finding("a", 1).insert(), record(None, "n").insert()]).await.unwrap();
    tokio::time::sleep(std::time::Duration::from_millis(100)).await;
}
