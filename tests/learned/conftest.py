import pytest

from dentpick.cli.main import run

torch = pytest.importorskip("torch", reason="the learn extra is not installed")
transformers = pytest.importorskip("transformers", reason="the learn extra is not installed")


@pytest.fixture(autouse=True)
def _one_seeded_thread():
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    """Two folders of small, untrained encoders, so that training needs no download."""
    from tokenizers import Tokenizer, models, pre_tokenizers

    from dentpick.cell.task import Task
    from dentpick.evaluation.instructions import SENTENCES, WORDS
    from dentpick.evaluation.qualifiers import PAINTS

    torch.manual_seed(0)
    images, texts = tmp_path_factory.mktemp("images"), tmp_path_factory.mktemp("texts")
    config = transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, layer_type="basic"
    )
    transformers.ResNetModel(config).save_pretrained(images)
    phrases = [*(each for table in (WORDS, SENTENCES) for own in table.values() for each in own), *PAINTS]
    words = sorted({*" ".join(phrases).lower().split(), "cone", "cube", "cylinder", Task().describe_target()})
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(["_", "?", *words])}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="_").save_pretrained(texts)
    config = transformers.BertConfig(
        vocab_size=len(words) + 2,
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
    )
    transformers.BertModel(config).save_pretrained(texts)
    return str(images), str(texts)


@pytest.fixture(scope="session")
def datasets(tmp_path_factory):
    """Each format's folder, with a training, a test and a validation scene or two."""
    made = {}

    def dataset(format):
        if format not in made:
            made[format] = tmp_path_factory.mktemp(format)
            line = f"dataset --format {format} --count 4 --parts 3 --seed 3 --workers 1 --out {made[format]}"
            assert run(line.split()) == 0
        return made[format]

    return dataset
