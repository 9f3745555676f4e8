"""Is a film review positive? A small Keras model on the IMDB data, measured with fourfold.

Run `python examples/imdb.py`. Keras downloads the reviews on first use.
"""

import keras

from fourfold.keras import AUC, BinaryAccuracy, ValidationReport

WORDS = 10_000
TOKENS = 20


def load_reviews():
    """The training and the test set, each as (a review's last tokens, its label)."""
    parts = keras.datasets.imdb.load_data(num_words=WORDS)
    return [(keras.utils.pad_sequences(reviews, TOKENS), labels) for reviews, labels in parts]


def build_model():
    model = keras.Sequential(
        [
            keras.Input((TOKENS,), dtype="int32"),
            keras.layers.Embedding(WORDS, 8),
            keras.layers.Flatten(),
            keras.layers.Dense(1, activation="sigmoid"),
        ]
    )
    model.compile("rmsprop", "binary_crossentropy", metrics=[BinaryAccuracy(), AUC(name="auc")])
    return model


def train(training, test, epochs=10):
    """Gives each epoch's logs, and the report on the test set, which is also printed."""
    final = ValidationReport(test, every=None)
    history = build_model().fit(
        *training, batch_size=32, epochs=epochs, validation_split=0.2, callbacks=[final], verbose=2
    )
    return history.history, final.report


if __name__ == "__main__":
    train(*load_reviews())
