from dasent.methods.pretrained import find_arabert_release, get_model_name


def test_snapshot_in_the_hub_cache_has_the_name_of_its_model():
    assert get_model_name("hub/models--aubmindlab--bert-base-arabertv02/snapshots/016fb9d") == "bert-base-arabertv02"


def test_arabert_release_is_found_in_a_longer_name():
    assert find_arabert_release("models/bert-base-arabertv2-finetuned") == "bert-base-arabertv2"
