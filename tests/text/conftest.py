import pytest

from ardy_rt.text import llm2vec_files

SPECIAL = ["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
WORDS = [*SPECIAL, "?", "user", "A", "person", "walks", "runs"]
WORDS += ["child", "robot", "dancer", "jumps", "crawls", "waves", "slowly", "quickly", "sadly", "backwards"]


@pytest.fixture(scope="session")
def llama(tmp_path_factory):
    """The three published repositories, as NVIDIA's code leaves them: only the first adapter has a tokenizer."""
    peft, transformers = pytest.importorskip("peft"), pytest.importorskip("transformers")
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors

    parent = tmp_path_factory.mktemp("llm2vec")
    base, *adapters = (parent / name.partition("/")[2] for name in llm2vec_files.REPOSITORIES)
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "?"))
    tokenizer.add_special_tokens(SPECIAL)
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        f"{SPECIAL[0]} $A", special_tokens=[(SPECIAL[0], 0)]
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(adapters[0])
    torch.manual_seed(0)
    sizes = {"hidden_size": 24, "intermediate_size": 32, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(WORDS), num_hidden_layers=2, initializer_range=0.2, **sizes
    )
    transformers.LlamaForCausalLM(config).save_pretrained(base)
    for folder in adapters:
        lora = peft.LoraConfig(
            r=2, lora_alpha=4, target_modules=["v_proj", "up_proj"], init_lora_weights=False
        )
        peft.get_peft_model(transformers.LlamaModel(config), lora).save_pretrained(folder)
    return parent


@pytest.fixture
def installed(llama, monkeypatch):
    monkeypatch.setenv(llm2vec_files.FOLDER_VARIABLE, str(llama))
