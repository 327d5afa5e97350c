languages: [en, zh]

sources:
  web:
    path: crawls/{snapshot}
  encyclopedia:
    path: encyclopedia.jsonl
    profile: prose
    priority: 1
    reference: true

rules:
  min_words: {signal: words, min: 60, sources: [web]}

mixture:
  tokens: 10000
  weights: {web: 0.7, encyclopedia: 0.3}
