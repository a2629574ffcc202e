use std::fs;

use argus_state::StateError;

use crate::world::World;

on_both_back_ends!(each_name_holds_its_own_bytes, files_come_back_whole_and_leave_nothing_behind);

async fn each_name_holds_its_own_bytes(world: World) {
    let blobs = world.blobs();
    let names = ["a", "A", "a/b", "cache/a", "host:3000/ü b#1@2?x=%41+", &"n".repeat(1024)];
    for name in names {
        assert_eq!(blobs.get(name).await, Ok(None));
        blobs.put(name, Vec::new()).await.unwrap();
        assert_eq!(blobs.get(name).await, Ok(Some(Vec::new())));
        blobs.put(name, name.into()).await.unwrap();
    }
    for name in names {
        assert_eq!(blobs.get(name).await, Ok(Some(name.into())));
        blobs.delete(name).await.unwrap();
        blobs.delete(name).await.unwrap();
        assert_eq!(blobs.get(name).await, Ok(None));
    }
    for name in ["", &"n".repeat(1025)] {
        assert!(matches!(blobs.put(name, vec![1]).await, Err(StateError::Refused(_))));
        assert!(matches!(blobs.get(name).await, Err(StateError::Refused(_))));
    }
}

async fn files_come_back_whole_and_leave_nothing_behind(world: World) {
    let blobs = world.blobs();
    let mut pack = vec![0; 3_000_001];
    fastrand::Rng::with_seed(1).fill(&mut pack);
    let (from, to) = (world.path("pack"), world.path("out/pack"));
    fs::write(&from, &pack).unwrap();
    fs::create_dir(world.path("out")).unwrap();
    assert_eq!(blobs.get_file("cache/pack", &to).await, Ok(false));
    assert!(!to.exists());

    blobs.put_file("cache/pack", &from).await.unwrap();
    fs::remove_file(&from).unwrap();
    for _ in 0..2 {
        assert_eq!(blobs.get_file("cache/pack", &to).await, Ok(true));
    }
    blobs.put("cache/pack", b"newer".into()).await.unwrap();
    assert!(fs::read(&to).unwrap() == pack);
    assert_eq!(fs::read_dir(world.path("out")).unwrap().count(), 1);

    assert!(blobs.put_file("cache/pack", &from).await.unwrap_err().to_string().contains(from.to_str().unwrap()));
    assert!(blobs.get_file("cache/pack", &world.path("no/folder")).await.is_err());
}
