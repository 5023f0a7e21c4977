from scripts import latch


def test_clipping_bounds_the_gradient_and_the_loss_falls():
    curves = latch.train("gru", clip=True, epochs=2, seed=0)
    assert curves.shape == (200, 2)
    assert curves[:, 1].max() <= latch.MAX_NORM + 1e-4
    assert curves[-20:, 0].mean() < curves[:20, 0].mean()
