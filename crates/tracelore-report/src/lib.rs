//! A model as one offline HTML page.
