"""The usual recipes."""

from ardy_train.data.settings import Splicing
from ardy_train.networks.causal.config import CausalConfig
from ardy_train.training.recipe import Optimising, Prompting, Recipe

_INCLUDED = CausalConfig(
    band=16, latent=48, body_width=256, body_heads=8, encoder_width=384, decoder_width=384
)
_MEDIUM = CausalConfig(
    band=20,
    latent=64,
    constraint_code=256,
    body_width=512,
    body_layers=6,
    body_heads=8,
    root_width=256,
    root_layers=4,
    root_heads=4,
    encoder_width=384,
    decoder_width=384,
    vae_blocks=4,
)
# The width, depth and latent of ARDY's released checkpoints.
_PAPER = CausalConfig(
    band=40,
    latent=128,
    constraint_code=512,
    body_width=1024,
    body_layers=8,
    body_heads=8,
    root_width=1024,
    root_layers=8,
    root_heads=8,
    encoder_width=512,
    decoder_width=512,
    vae_blocks=8,
)

PRESETS = {
    "small": Recipe(
        CausalConfig(),
        streams=5000,
        fresh_streams=1,
        batch=48,
        vae_steps=3400,
        steps=12_500,
        learning_rate=3e-3,
    ),
    "included": Recipe(
        _INCLUDED,
        streams=24_000,
        fresh_streams=16,
        batch=384,
        vae_steps=25_000,
        steps=78_000,
        learning_rate=2e-3,
        vae_rate_share=1.0,
        optimising=Optimising(warm_up_steps=200, decay_share=0.65, final_share=0.005),
    ),
    "medium": Recipe(
        _MEDIUM,
        streams=20_000,
        fresh_streams=8,
        batch=128,
        vae_steps=10_000,
        steps=60_000,
        learning_rate=1.2e-3,
    ),
    "paper": Recipe(
        _PAPER,
        streams=60_000,
        fresh_streams=16,
        batch=256,
        vae_steps=40_000,
        steps=300_000,
        learning_rate=6e-4,
    ),
}
DEFAULT_PRESET = "small"


def fine_tuning(sizes: CausalConfig) -> Recipe:
    """Splicing is for the new actions alone, since distillation keeps the gaits and the constraints."""
    return Recipe(
        sizes,
        streams=400,
        fresh_streams=0,
        batch=8,
        vae_steps=300,
        steps=800,
        # As in the presets, the rate falls as the network widens.
        learning_rate=3e-3 * min(_INCLUDED.body_width / sizes.body_width, 1),
        splicing=Splicing(
            setting_off=0, calm=0, on_the_move=0.1, for_goal=0.15, out_of_step=0, reaching=0, swerving=0
        ),
        optimising=Optimising(warm_up_steps=15, decay_share=0.8, momentum=0.9, weight_decay=0),
        prompting=Prompting(as_gait_if_uncaptioned=0),
    )
