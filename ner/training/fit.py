"""Where training is wired together."""

from contextlib import closing

from ner.corpus.offsets import cut_alike
from ner.evaluation.scores import score
from ner.features.featurizer import load_and_preprocess_data
from ner.runs.history import best_epoch, is_out_of_patience, last_epoch
from ner.runs.opening import Run
from ner.runs.results import write_results
from ner.training.advice import advise, describe_plan
from ner.training.counting import HmmFitter
from ner.training.kept import show_kept_model
from ner.training.summaries import Summaries
from ner.training.trainer import Trainer


def fit(run: Run) -> None:
    """Preprocess, then train epoch by epoch, score on dev, and keep the best model."""
    config, data, folder, history = run.config, run.data, run.folder, run.folder.history()

    # A model that needs other columns never tags raw text.
    train = data.train if config.feature_column else data.cutter.for_learning(data.train)
    featurizer = run.featurizer
    if not featurizer:
        featurizer = load_and_preprocess_data(config, train, run.sources, data.cutter)
    run.keep(featurizer)

    kind = HmmFitter if config.decoder == "hmm" else Trainer
    trainer = kind(featurizer, train, data.dev, run.start)
    session, weights, best_guess = trainer.session, trainer.model.weights, None
    describe_plan(run, trainer)

    with closing(session):
        summaries = Summaries(folder.events, config, session.graph, history)
        while not is_out_of_patience(history, config.patience) and (
            epochs := trainer.schedule.next_epochs(last_epoch(history))
        ):
            guess = None
            with summaries.of(epochs, trainer.schedule.batches):  # TensorBoard and the screen
                for epoch in epochs:
                    for update in trainer.run_epoch(epoch, summaries.step):
                        summaries.add_update(update)
                row = summaries.end_training()
                if data.dev:
                    guess, loss = trainer.evaluate()
                    scores = score(*cut_alike(data.dev, guess))
                    row |= summaries.add_dev_scores(scores, loss)  # with the confusion matrix
                history.append(row)
                is_best = best_epoch(history) == epoch
                summaries.end_epoch(row, weights.read(session), is_best)
            if is_best:
                best_guess = guess
                weights.save(session, folder.checkpoint("best", epoch))
            trainer.state.save(session, folder.checkpoint("last", epoch))
            folder.commit(history)

        folder.tidy(history)
        weights.restore(session, folder.best_checkpoint())
        write_results(trainer.tagger, data, folder, best_guess)
        show_kept_model(summaries, folder, featurizer, weights.read(session))
    advise(run, history)
